"""An ONNX graph with smaller weights: 8 bits where that is harmless, and 16 elsewhere."""

from collections.abc import Collection
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

# Seven bits of the eight: processors without VNNI add pairs of products in 16 bits.
LARGEST_WEIGHT = 63
_OWN = "com.microsoft"  # ONNX Runtime's own operators


def products(model: Any) -> dict[str, int]:
    """Each product with a weight matrix, by the name of its result, and the number of weights."""
    sizes = {it.name: int(np.prod(it.dims)) for it in model.graph.initializer if len(it.dims) == 2}
    return {
        node.output[0]: sizes[node.input[1]]
        for node in model.graph.node
        if node.op_type == "MatMul" and node.input[1] in sizes and node.input[0] not in sizes
    }


def rounded(model: Any, in_8_bits: Collection[str], switched: bool = False) -> Any:
    """With those products in 8-bit arithmetic. Other matrices have 16 bits, but only as stored.

    If `switched`, each of them also has a boolean input of its own, and is exact while it is false.
    """
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    arrays = {"step": np.array(1 / 127, np.float32), "zero": np.array(128, np.uint8)}
    arrays["least"] = np.array(1e-12, np.float32)
    nodes, inputs, made = [], list(model.graph.input), set()
    for node in model.graph.node:
        if node.output[0] not in in_8_bits:
            nodes.append(node)
            continue
        (x, name), (result,) = node.input, node.output
        weights = numpy_helper.to_array(stored[name])
        scales = np.maximum(np.abs(weights).max(axis=0), 1e-12) / LARGEST_WEIGHT
        arrays |= {f"{name}/8": np.rint(weights / scales).astype(np.int8), f"{name}/s": scales}
        if x not in made:
            made.add(x)
            nodes += _rounded_by_token(x)
        factors = [f"{x}/8", f"{name}/8", "step", f"{name}/s", "zero"]
        nodes.append(_node("MatMulIntegerToFloat", factors, f"{result}/s", domain=_OWN))
        near, exact = f"{result}/near" if switched else result, f"{result}/exact"
        nodes.append(_node("Mul", [f"{result}/s", f"{x}/largest"], near))
        if switched:
            inputs.append(helper.make_tensor_value_info(switch(result), TensorProto.BOOL, [1]))
            nodes.append(_node("MatMul", [x, name], exact))
            nodes.append(_node("Where", [switch(result), near, exact], result))

    used, tensors, casts = {name for node in nodes for name in node.input}, [], []
    for name, tensor in stored.items():
        if name in used and tensor.data_type == TensorProto.FLOAT and len(tensor.dims) == 2:
            arrays[f"{name}/16"] = numpy_helper.to_array(tensor).astype(np.float16)
            casts.append(_node("Cast", [f"{name}/16"], name, to=TensorProto.FLOAT))
        elif name in used:
            tensors.append(tensor)
    tensors += [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    graph = helper.make_graph(casts + nodes, "encoder", inputs, model.graph.output, tensors)
    opsets = [*model.opset_import, helper.make_opsetid(_OWN, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=model.ir_version)


def switch(product: str) -> str:
    return f"{product}/in 8 bits"


def _rounded_by_token(x: str) -> list[Any]:
    """The usual way takes one scale for a whole batch, so that each text would alter the others."""
    return [
        _node("Abs", [x], f"{x}/size"),
        _node("ReduceMax", [f"{x}/size"], f"{x}/top", axes=[-1]),
        _node("Max", [f"{x}/top", "least"], f"{x}/largest"),
        _node("Div", [x, f"{x}/largest"], f"{x}/unit"),
        _node("QuantizeLinear", [f"{x}/unit", "step", "zero"], f"{x}/8"),
    ]


def _node(kind: str, inputs: list[str], output: str, **attributes: Any) -> Any:
    return helper.make_node(kind, inputs, [output], **attributes)
