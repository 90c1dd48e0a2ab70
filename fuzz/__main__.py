"""`python -m fuzz TARGET FOLDER [libFuzzer's options]`. The corpus, and any input that fails, are kept in FOLDER."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["rocpr"]):
    from fuzz import targets

name, folder, *options = sys.argv[1:]
target, corpus = targets.TARGETS[name], Path(folder, name)
corpus.mkdir(parents=True, exist_ok=True)
with tempfile.TemporaryDirectory() as scratch:
    for number, seed in enumerate(target.seeds(Path(scratch))):
        (corpus / f"seed-{number}").write_bytes(seed)
    (words := Path(scratch, "words")).write_text(
        "".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n' for word in target.words)
    )
    arguments = [name, str(corpus), f"-artifact_prefix={corpus}-", f"-dict={words}", "-max_len=16384", *options]
    atheris.Setup(arguments, lambda content: target.check(content, Path(scratch)))
    atheris.Fuzz()
