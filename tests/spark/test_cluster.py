import rocpr
from tests.spark.support import MARKS
from tests.streaming.same import assert_same

MASTER = "local-cluster[2,1,1024]"
pytestmark = MARKS


def test_separate_executor_processes_give_the_in_memory_answer(spark):
    frame = spark.range(0, 3000, 1, 2).selectExpr("id % 3 = 0 AS y", "sin(id) + int(id % 3 = 0) AS p")
    found = rocpr.spark.evaluate(frame, label="y", score="p")
    assert_same(found, rocpr.evaluate("y", "p", data=frame.toArrow()), intervals=False)
    assert spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() > 1  # the driver is one
