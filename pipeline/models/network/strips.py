"""A strip: 80 adjacent floats of a matrix row, which numba code can hold in vector registers.

The operations are written in LLVM's generic vector types, so they compile to AVX-512, AVX2, SSE
or NEON, whichever the processor has. They check no bounds.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from pipeline.models.network.layers import LINE, STRIP

_INT = ir.IntType(32)
_LINE = ir.VectorType(ir.FloatType(), LINE)
_STRIP = ir.ArrayType(_LINE, STRIP // LINE)


class StripType(types.Type):
    """Numba's name for a strip."""


@register_model(StripType)
class StripModel(models.PrimitiveModel):
    """A strip is a few vectors, each one cache line long."""

    def __init__(self, manager: Any, numba_type: StripType) -> None:
        super().__init__(manager, numba_type, _STRIP)


strip = StripType("strip")


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """The strip that starts at `matrix[row, column]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args)
        return _join(builder, [builder.load(address, align=4) for address in addresses])

    return strip(matrix, types.intp, types.intp), emit


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    """Write a strip at `matrix[row, column]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, signature, args)
        for line, address in zip(_split(builder, args[3]), addresses, strict=True):
            builder.store(line, address, align=4)

    return types.void(matrix, types.intp, types.intp, strip), emit


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Ask for the cache line at `matrix[row, column]`. An address past the end is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _addresses(context, builder, signature, args)[0]
        read, second_level, data = _INT(0), _INT(2), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, second_level, data)

    return types.void(matrix, types.intp, types.intp), emit


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, values: Any) -> Any:
    """`total + factor * values`, for two strips and a number."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first_lane = builder.insert_element(_LINE(None), args[1], _INT(0))
        factors = _lanes(builder, first_lane, [0] * LINE)
        pairs = zip(_split(builder, args[2]), _split(builder, args[0]), strict=True)
        return _join(builder, [_multiply_add(builder, factors, *pair) for pair in pairs])

    return strip(strip, types.float32, strip), emit


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    """The inner product of two strips, summed in the same order on every processor."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, *others = zip(_split(builder, args[0]), _split(builder, args[1]), strict=True)
        total = builder.fmul(*first)
        for pair in others:
            total = _multiply_add(builder, *pair, total)
        while half := total.type.count // 2:
            low, high = range(half), range(half, 2 * half)
            total = builder.fadd(_lanes(builder, total, low), _lanes(builder, total, high))
        return builder.extract_element(total, _INT(0))

    return types.float32(strip, strip), emit


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """`2 ** exponent` for a whole number from -126 to 127, built from its bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.shl(builder.add(args[0], _INT(127)), _INT(23))
        return builder.bitcast(bits, ir.FloatType())

    return types.float32(types.int32), emit


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Where each line of a strip lies, from arguments that begin (matrix, row, column)."""
    matrix_type = signature.args[0]
    matrix = context.make_array(matrix_type)(context, builder, args[0])
    start = cgutils.get_item_pointer(context, builder, matrix_type, matrix, args[1:3])
    start = builder.bitcast(start, _LINE.as_pointer())
    return [builder.gep(start, [_INT(line)]) for line in range(_STRIP.count)]


def _split(builder: Any, values: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, values, _STRIP.count)


def _join(builder: Any, lines: list[Any]) -> Any:
    return cgutils.pack_array(builder, lines)


def _lanes(builder: Any, vector: Any, lanes: Iterable[int]) -> Any:
    chosen = list(lanes)
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(chosen))(chosen))


def _multiply_add(builder: Any, left: Any, right: Any, total: Any) -> Any:
    # Unlike llvm.fma, this stays fast on processors that have no fused instruction.
    return _call(builder, f"llvm.fmuladd.v{LINE}f32", _LINE, left, right, total)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    declared = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, name), args)
