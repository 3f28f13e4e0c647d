import json

import pytest

from clustering.models import RunLayer
from tagstudy.operations import dumps
from tests.support.runs import make_dataset, queued_run

CONTENT = '{"name": "Côte d\'Azur"}\n'.encode()


@pytest.mark.parametrize("written_by", ["this release", "0.2.0"])
def test_a_runs_layer_comes_back_byte_for_byte(researcher, written_by):
    RunLayer.objects.create(run=queued_run(make_dataset(researcher)), title="Coast", content=CONTENT)
    lines = list(dumps.dump(RunLayer))
    if written_by == "0.2.0":
        lines[1] = json.dumps(RunLayer.objects.values_list(*json.loads(lines[0])).get(), default=str)
    RunLayer.objects.all().delete()
    dumps.load(RunLayer, [line.encode() for line in lines])
    assert RunLayer.objects.get().content == CONTENT
