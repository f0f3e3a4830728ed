"""From an encoder in torch to an ONNX graph with 8-bit weights."""

import hashlib
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from pipeline.models.encoders.backbone import Backbone
from pipeline.models.encoders.encoder import Encoder
from pipeline.models.encoders.hub import unloadable
from pipeline.utils.digests import digest
from pipeline.utils.processes import release_memory

# Seven bits of the eight: processors without VNNI add pairs of products in 16 bits.
LARGEST_WEIGHT = 63
LEAST_COSINE = 0.985  # of every probe, which leaves other texts room to reach 0.98
LARGEST_GRAPH = 2**31 - 2**20  # bytes, which is all that ONNX can hold in one file
_OWN = "com.microsoft"  # ONNX Runtime's own operators
PROBES = [
    "Thanks for the quick reply!",
    "Where is the card that I ordered on 3 May?",
    "What is the longest river in South America?",
    "Oil prices rose again on Tuesday after the ministry said that exports had fallen by a tenth.",
    "I sat through two hours of this film hoping that it would get better. It never did, although "
    "the music is lovely and the two children act with more conviction than anybody else.",
    "URGENT:  Invoice No. 4417\n\nSchöne Grüße из Москвы 東京 👍",
]


def convert(backbone: Backbone) -> Encoder:
    """In 8 bits, unless that would change its vectors too much. The backbone is used up."""
    source, reader = backbone.source, backbone.reader
    # Long enough to fill the window, where attention may work otherwise.
    probes = [*PROBES, " ".join(PROBES * (min(reader.window, 2048) // 80 + 1))]
    exact = backbone.library_vectors(probes)
    _halve_table(backbone.table)
    release_memory()
    one_by_one = not backbone.plain_pooling
    example = torch.tensor(reader.pieces([PROBES[4]] * (1 if one_by_one else 2)))
    model = _export(backbone, example)
    del backbone.model
    release_memory()
    bare = Encoder(
        source.name, source.revision, reader, np.empty(0), exact.shape[1], "", one_by_one
    )
    for smaller in (_in_8_bits, _in_16_bits):
        candidate = smaller(model)
        if sum(len(it.raw_data) for it in candidate.graph.initializer) > LARGEST_GRAPH:
            raise unloadable(source.name, "it is over 2 GB, even with smaller weights")
        graph = candidate.SerializeToString()
        fingerprint = digest(hashlib.sha256(graph).hexdigest(), vars(reader))
        encoder = replace(bare, graph=np.frombuffer(graph, np.uint8), fingerprint=fingerprint)
        try:
            cosines = (encoder.encode(probes) * exact).sum(axis=1)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise unloadable(source.name, "ONNX Runtime can't run it") from error
        if cosines.min() >= LEAST_COSINE:
            return encoder
    raise unloadable(source.name, "its vectors change when it is exported to ONNX")


def _halve_table(table: torch.nn.Embedding) -> None:
    """That of word pieces is most of a small encoder's size."""
    table.weight.data = table.weight.data.half()
    table.register_forward_hook(lambda _module, _pieces, rows: rows.float())


def _export(backbone: Backbone, example: torch.Tensor) -> Any:
    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore"),
        mock.patch.object(torch._C, "_jit_onnx_log"),  # which prints the whole graph if it fails
    ):
        file = str(Path(folder, "model.onnx"))
        try:
            torch.onnx.export(
                backbone,
                (example,),
                file,
                input_names=["pieces"],
                dynamic_axes={"pieces": {0: "texts", 1: "tokens"}},
                opset_version=17,
                dynamo=False,
            )
        except Exception as error:  # each architecture fails in its own way
            raise unloadable(backbone.source.name, "it can't be exported to ONNX") from error
        return onnx.load(file)


def _in_16_bits(model: Any) -> Any:
    """Only as stored: the arithmetic keeps its 32 bits."""
    casts, tensors = [], []
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) == 2:
            half = f"{tensor.name}/16"
            casts.append(helper.make_node("Cast", [half], [tensor.name], to=tensor.data_type))
            tensor = numpy_helper.from_array(numpy_helper.to_array(tensor).astype("f2"), half)
        tensors.append(tensor)
    return _rebuilt(model, [*casts, *model.graph.node], tensors)


def _in_8_bits(model: Any) -> Any:
    """Each product with a weight matrix."""
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes, rounded = [], set()
    arrays = {"step": np.array(1 / 127, np.float32), "zero": np.array(128, np.uint8)}
    arrays["least"] = np.array(1e-12, np.float32)
    for node in model.graph.node:
        matrices = [name for name in node.input if name in stored and len(stored[name].dims) == 2]
        if node.op_type == "MatMul" and matrices == node.input[1:]:
            weights = numpy_helper.to_array(stored[name := matrices[0]])
            scales = np.maximum(np.abs(weights).max(axis=0), 1e-12) / LARGEST_WEIGHT
            arrays |= {f"{name}/8": np.rint(weights / scales).astype(np.int8), f"{name}/s": scales}
            if (x := node.input[0]) not in rounded:
                rounded.add(x)
                nodes += _rounded_by_token(x)
            inputs, product = (
                [f"{x}/8", f"{name}/8", "step", f"{name}/s", "zero"],
                f"{node.output[0]}/s",
            )
            nodes += [helper.make_node("MatMulIntegerToFloat", inputs, [product], domain=_OWN)]
            nodes += [helper.make_node("Mul", [product, f"{x}/largest"], node.output)]
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    tensors = [tensor for name, tensor in stored.items() if name in used]
    tensors += [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    return _rebuilt(model, nodes, tensors)


def _rebuilt(model: Any, nodes: list[Any], tensors: list[Any]) -> Any:
    graph = helper.make_graph(nodes, "encoder", model.graph.input, model.graph.output, tensors)
    opsets = [*model.opset_import, helper.make_opsetid(_OWN, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=model.ir_version)


def _rounded_by_token(x: str) -> list[Any]:
    """The usual way takes one scale for a whole batch, so that each text would alter the others."""
    return [
        helper.make_node("Abs", [x], [f"{x}/size"]),
        helper.make_node("ReduceMax", [f"{x}/size"], [f"{x}/top"], axes=[-1]),
        helper.make_node("Max", [f"{x}/top", "least"], [f"{x}/largest"]),
        helper.make_node("Div", [x, f"{x}/largest"], [f"{x}/unit"]),
        helper.make_node("QuantizeLinear", [f"{x}/unit", "step", "zero"], [f"{x}/8"]),
    ]
