import json

import numpy as np
import pytest
from conftest import FIXTURES, JOB_MODELS, PROJECT

from melwright import InvalidError, Model, ModelOptions, TensorInfo

DIGITS = PROJECT / "assets/digits_ctc.pb"


def arrays(tensors):
    return {name: np.array(it["values"], it["type"]).reshape(it["shape"]) for name, it in tensors.items()}


def test_a_run_gives_a_dict_by_output_name():
    wav = (PROJECT / "assets/digits.wav").read_bytes()
    digits = Model.from_bytes(DIGITS.read_bytes()).run({"wav": wav})["digits"]
    mfcc = ModelOptions(outputs=["mfcc"]).load_file(DIGITS).run({"wav": wav})["mfcc"]
    rest = ModelOptions(inputs=["mfcc"], outputs=["digits"]).load_file(DIGITS)
    assert rest.inputs == [TensorInfo("mfcc", "float32", (None, None, 20), None)]
    assert digits.shape == (1, 4) and np.array_equal(rest.run({"mfcc": mfcc.astype(float)})["digits"], digits)


def test_a_session_keeps_state_and_a_models_run_does_not():
    model = Model.from_file(FIXTURES / "formats/variables.tflite")
    first, second = json.loads((FIXTURES / "formats/variables.tflite.json").read_text())["calls"][:2]
    session = model.session()
    for run, call in (session.run, first), (session.run, second), (model.run, first), (model.run, first):
        for name, wanted in arrays(call["outputs"]).items():
            assert np.allclose(run(arrays(call["inputs"]))[name], wanted, atol=1e-4)


def test_no_run_sees_the_inputs_of_the_last():
    model, state = Model.from_file(JOB_MODELS / "voice.onnx"), np.zeros((2, 1, 128))
    assert model.run({"input": [[1, 3]], "state": state, "sr": 16000})["output"] == 3
    with pytest.raises(InvalidError, match="not set: state"):
        model.run({"input": [[0.5]]})


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"input": np.zeros((1, 9), np.int16)}, "divide int16 samples"),
        ({"sr": 0.5}, "takes int64"),
        ({"sr": np.uint64(1 << 63)}, "takes int64"),
        ({"state": np.zeros(3)}, "takes the shape"),
        ({"imput": np.zeros(3)}, "input"),
    ],
)
def test_an_input_that_does_not_fit_is_named(inputs, words):
    with pytest.raises(InvalidError, match=words):
        Model.from_file(JOB_MODELS / "voice.onnx").run(inputs)


def test_a_signature_is_chosen_by_name():
    model = ModelOptions(signature="shift", inputs=["z"], outputs=["w"]).load_file(
        FIXTURES / "formats/two_signatures.tflite"
    )
    assert model.run({"z": [1, 2, 3]})["w"].tolist() == [11, 12, 13]
