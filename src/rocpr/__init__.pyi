from .errors import DataWarning as DataWarning
from .errors import InputError as InputError
