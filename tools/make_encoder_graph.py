"""Write the ONNX graph of Whisper's lower encoder layers. Needs `pip install onnx`."""

from typing import Any

from onnx import TensorProto, helper

from forensic_l1.measure.extractors.encoder import GRAPH, LAYERS, WIDTH
from forensic_l1.measure.extractors.encoder_model import download_model, find_model, load_weights
from forensic_l1.storage import Arrays, resource

_HEADS = 12


def graph_of(weights: Arrays) -> bytes:
    nodes = []

    def op(kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def learnt(kind: str, x: str, name: str, **attributes: Any) -> str:
        parameters = [each for each in (f"{name}.weight", f"{name}.bias") if each in weights]
        return op(kind, x, *parameters, **attributes)

    def linear(x: str, name: str) -> str:
        return learnt("Gemm", x, name, transB=1)

    batch_axis = op("Constant", value_ints=[0])
    x = op("Gelu", learnt("Conv", "mel", "conv1", pads=[1, 1]))
    x = op("Gelu", learnt("Conv", x, "conv2", pads=[1, 1], strides=[2]))
    x = op("Add", op("Transpose", op("Squeeze", x, batch_axis)), "positions")
    outputs = []
    for index in range(max(LAYERS)):
        layer = f"layers.{index}"
        y = learnt("LayerNormalization", x, f"{layer}.self_attn_layer_norm")
        qkv = [op("Unsqueeze", linear(y, f"{layer}.self_attn.{each}_proj"), batch_axis) for each in "qkv"]
        y = op("MultiHeadAttention", *qkv, domain="com.microsoft", num_heads=_HEADS)
        x = op("Add", x, linear(op("Squeeze", y, batch_axis), f"{layer}.self_attn.out_proj"))
        y = op("Gelu", linear(learnt("LayerNormalization", x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        x = op("Add", x, linear(y, f"{layer}.fc2"))
        if index + 1 in LAYERS:
            outputs.append(helper.make_tensor_value_info(x, TensorProto.FLOAT, ["frames", WIDTH]))
    shapes: dict[str, Any] = {"mel": [1, 80, "mel_frames"], "positions": ["frames", WIDTH]}
    shapes |= {name: array.shape for name, array in weights.items()}
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "encoder", inputs, outputs)
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())


if __name__ == "__main__":
    tensors = load_weights(find_model() or download_model())
    del tensors["embed_positions.weight"]
    resource(GRAPH).write_bytes(graph_of(tensors))
