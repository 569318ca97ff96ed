import numpy as np
import pytest
from gymnasium import spaces

import sourcepick as sp
from sourcepick.core.spaces import SpacesOnly
from sourcepick.policies.fit import fitted
from sourcepick.policies.folder import read_source, read_sources
from sourcepick.policies.save import save_source

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
PAIR = spaces.Box(-9, 9, (2,))


def model(text, weights=((1, 0), (0, -2))):
    made = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17, "mine": 1]> policy {text}')
    made.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(weights), "w"))
    return made


LINEAR = "(float[n, 2] x) => (float[n, 2] y) { y = MatMul(x, w) }"


def test_outputs_are_clipped_amounts_or_scores_of_choices(tmp_path):
    onnx.save(model(LINEAR), tmp_path / "a.onnx")
    policy = sp.load_policy(tmp_path / "a.onnx")
    assert policy.act([1, 3]).tolist() == [1, -6]
    assert fitted(policy, SpacesOnly(PAIR, spaces.Box(-2, 2, (2,)))).act([1, 3]).tolist() == [1, -2]
    assert fitted(policy, SpacesOnly(PAIR, spaces.Discrete(2))).act([1, -3]) == 1
    assert fitted(policy, SpacesOnly(spaces.Discrete(2), PAIR)).act(1).tolist() == [0, -2]
    with pytest.raises(sp.InputError, match="does not fit"):
        fitted(policy, SpacesOnly(spaces.Box(0, 1, (4,)), PAIR))
    with pytest.raises(sp.InputError, match="not an action"):
        fitted(policy, SpacesOnly(PAIR, spaces.Discrete(3)))


@pytest.mark.parametrize(
    ("text", "batched"),
    [
        (LINEAR, True),
        (LINEAR.replace("n, 2", "1, 2"), False),
        (LINEAR.replace("y = MatMul(x, w)", "mean = ReduceMean<axes = [0]>(x)\n y = Add(x, mean)"), False),
    ],
)
@pytest.mark.parametrize("actions", [spaces.Box(-2, 2, (2,)), spaces.Discrete(2)])
def test_a_model_acts_on_a_batch_only_if_each_row_gets_its_own_answer(tmp_path, text, batched, actions):
    onnx.save(model(text), tmp_path / "a.onnx")
    policy, seen = fitted(sp.load_policy(tmp_path / "a.onnx"), SpacesOnly(PAIR, actions)), [[1, 3], [0, -1]]
    assert policy.batched == batched
    np.testing.assert_equal(policy.act_batch(seen), [policy.act(each) for each in seen])


def test_a_memory_is_carried_and_reset(tmp_path):
    text = "(float[2] x, float[2] h) => (float[2] y, float[2] after) { after = Add(x, h)\n y = MatMul(after, w) }"
    onnx.save(model(text), tmp_path / "a.onnx")
    policy = fitted(sp.load_policy(tmp_path / "a.onnx"), SpacesOnly(PAIR, PAIR))
    assert [policy.act([1, 0])[0] for _ in range(3)] == [1, 2, 3]
    policy.reset()
    assert policy.act([1, 0])[0] == 1


def test_external_weights_belong_to_their_model_and_are_saved_inside_it(tmp_path):
    onnx.save(
        model(LINEAR), tmp_path / "a.onnx", save_as_external_data=True, location="a.data", size_threshold=0
    )
    (source,), passed_over = read_sources(tmp_path)
    assert not passed_over
    save_source(source, tmp_path / "out" / "best")
    assert sp.load_policy(tmp_path / "out" / "best").act([1, 3]).tolist() == [1, -6]
    (tmp_path / "a.data").write_bytes(bytes(16))
    assert read_source(tmp_path / "a.onnx").fingerprint != source.fingerprint


def test_weights_outside_the_folder_and_custom_operators_are_refused(tmp_path):
    (folder := tmp_path / "theirs").mkdir()
    (tmp_path / "private").write_bytes(bytes(16))
    outside = model(LINEAR)
    onnx.external_data_helper.set_external_data(outside.graph.initializer[0], "../private")
    (folder / "outside.onnx").write_bytes(outside.SerializeToString())
    onnx.save(model(LINEAR.replace("MatMul", "mine.Run")), folder / "custom.onnx")
    (folder / "broken.onnx").write_text("not a model")
    sources, reasons = read_sources(folder)
    assert not sources
    assert "not a file in the model's own folder" in reasons["outside.onnx"]
    assert "built-in operators" in reasons["custom.onnx"]
    assert "Cannot read" in reasons["broken.onnx"]
