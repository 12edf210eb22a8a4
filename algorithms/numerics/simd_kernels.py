"""Sixteen float32 lanes as one Numba value, for loops that the compiler will not vectorise.

Lanes take `+ - * /` with each other and with numbers. All of this is generic LLVM vector code,
which becomes AVX-512, AVX2 or NEON as the processor allows. Bounds are checked only where
Numba checks its own: under NUMBA_BOUNDSCHECK=1.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from algorithms.numerics.jit import check_bounds, element_address, kernel

LANES = 16
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_QUARTER = ir.VectorType(_FLOAT, 4)
_ROOT_HALF = _INTS(0x3F3504F3)  # the bits of √½
_ROUGH_ONE = _FLOATS((127 - 0.045) * 2**23)  # the bits of 1, less their mean error as a logarithm


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(picks))(list(picks)))


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, LANES)(None), number, _INT(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    return _repeat(builder, context.cast(builder, value, kind, types.float32))


def _lanewise(emit: Callable[..., Any], result: Any = _lanes) -> Any:
    """An intrinsic of lanes or numbers, from `emit(builder, *vectors)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_broadcast(context, builder, *pair) for pair in pairs))

    typers = {
        2: lambda _, a: (result(a), generate),
        3: lambda _, a, b: (result(a, b), generate),
        4: lambda _, a, b, c: (result(a, b, c), generate),
    }
    return intrinsic(typers[emit.__code__.co_argcount])


def _define(instruction: str, *operators: Any) -> None:
    apply = _lanewise(lambda code, a, b: getattr(code, instruction)(a, b, flags=["contract"]))
    for each in operators:
        overload(each)(lambda a, b: (lambda a, b: apply(a, b)) if _lanes in (a, b) else None)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for half in (8, 4, 2, 1):
        low, high = (_shuffle(builder, vector, vector, range(at, at + half)) for at in (0, half))
        vector = combine(low, high)
    return builder.extract_element(vector, _INT(0))


def _power_of_two(builder: Any, exponent: Any) -> Any:
    biased = builder.add(builder.fptosi(exponent, _INTS), _INTS(127))
    return builder.bitcast(builder.shl(biased, _INTS(23)), _FLOATS)


def _above_root_half(builder: Any, value: Any) -> Any:
    return builder.sub(builder.bitcast(value, _INTS), _ROOT_HALF)


def _exponent(builder: Any, value: Any) -> Any:
    return builder.sitofp(builder.ashr(_above_root_half(builder, value), _INTS(23)), _FLOATS)


def _mantissa(builder: Any, value: Any) -> Any:
    fraction = builder.and_(_above_root_half(builder, value), _INTS((1 << 23) - 1))
    return builder.bitcast(builder.add(fraction, _ROOT_HALF), _FLOATS)


def _rough_power(builder: Any, value: Any, exponent: Any) -> Any:
    """A float's bits, read as an integer, are nearly a linear function of its logarithm."""
    bits = builder.sitofp(builder.bitcast(value, _INTS), _FLOATS)
    offset = builder.fmul(builder.fsub(_FLOATS(1), exponent), _ROUGH_ONE)
    scaled = builder.fmul(bits, exponent, flags=["contract"])
    scaled = builder.fadd(scaled, offset, flags=["contract"])
    return builder.bitcast(builder.fptosi(scaled, _INTS), _FLOATS)


def _square_root(builder: Any, value: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32")
    return builder.call(function, [value])


def _bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


splat = _lanewise(lambda _, number: number)
minimum = _lanewise(_smaller)
maximum = _lanewise(lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
total = _lanewise(lambda code, a: _fold(code, a, code.fadd), types.float32)
least = _lanewise(lambda code, a: _fold(code, a, lambda b, c: _smaller(code, b, c)), types.float32)
bits_at_most = _lanewise(lambda code, a, b: _bits(code, code.fcmp_ordered("<=", a, b)), types.int64)
"""Bit i is set where a[i] ≤ b[i]."""
zero_unless_below = _lanewise(
    lambda code, value, a, b: code.select(code.fcmp_ordered("<", a, b), value, _FLOATS(None))
)
square_root = _lanewise(_square_root)
rough_power = _lanewise(_rough_power)
"""aᵇ within a few percent, where a is positive and the result is a normal float."""
_truncate = _lanewise(lambda code, a: code.sitofp(code.fptosi(a, _INTS), _FLOATS))
_two_to_the = _lanewise(_power_of_two)
_binary_exponent = _lanewise(_exponent)
_binary_mantissa = _lanewise(_mantissa)


def _lanes_address(
    context: Any, builder: Any, signature: Any, values: Any, kind: Any = _FLOATS
) -> Any:
    extent = (*[1] * (len(signature.args[1]) - 1), LANES)
    return element_address(context, builder, signature.args, values, kind, extent)


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, index: Any) -> Any:
    """The sixteen numbers from `array[index]` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_lanes_address(context, builder, signature, values), align=4)

    return _lanes(array, index), generate


@intrinsic  # type: ignore[untyped-decorator]
def load_minus(_: Any, array: Any, index: Any, number: Any) -> Any:
    """`load(array, index) - number` for float32 or float64, rounded only after subtracting."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(values[2].type, LANES)
        loaded = builder.load(_lanes_address(context, builder, signature, values, vector), align=4)
        difference = builder.fsub(loaded, _repeat(builder, values[2]))
        return difference if vector == _FLOATS else builder.fptrunc(difference, _FLOATS)

    return _lanes(array, index, array.dtype), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _lanes_address(context, builder, signature, values), 4)

    return types.void(array, index, lanes), generate


def _patch_rows(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    grid = context.make_array(signature.args[0])(context, builder, values[0])
    stride = builder.extract_value(grid.strides, 0)
    corner = element_address(context, builder, signature.args, values, _QUARTER, (4, 4))
    return [
        cgutils.pointer_add(builder, corner, builder.mul(stride, stride.type(row)))
        for row in range(4)
    ]


@intrinsic  # type: ignore[untyped-decorator]
def load_patch(_: Any, grid: Any, corner: Any) -> Any:
    """The 4 × 4 patch of a grid, row by row."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        a, b, c, d = (builder.load(row, align=4) for row in _patch_rows(context, builder, *call))
        halves = _shuffle(builder, a, b, range(8)), _shuffle(builder, c, d, range(8))
        return _shuffle(builder, *halves, range(LANES))

    return _lanes(grid, corner), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_to_patch(_: Any, grid: Any, corner: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for number, row in enumerate(_patch_rows(context, builder, signature, values)):
            part = _shuffle(builder, values[2], values[2], range(4 * number, 4 * number + 4))
            builder.store(builder.fadd(builder.load(row, align=4), part), row, 4)

    return types.void(grid, corner, lanes), generate


@intrinsic  # type: ignore[untyped-decorator]
def gather_pairs(_: Any, points: Any, width: Any, column: Any, rows: Any, start: Any) -> Any:
    """`points[rows[start : start + 16], c]` for c = column and column + 1, in one load a row.

    `width` is `points.shape[1]`. Given as a constant, it spares a multiplication for each row.
    """
    pair = ir.DoubleType()
    result = types.UniTuple(_lanes, 2)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        table, listed = (
            context.make_array(signature.args[at])(context, builder, values[at]) for at in (0, 3)
        )
        stride, first = values[1], builder.gep(table.data, [values[2]])
        check_bounds(context, builder, listed, 0, values[4], LANES)
        check_bounds(context, builder, table, 1, values[2], 2)
        pairs = ir.VectorType(pair, LANES)(None)
        for lane in range(LANES):
            at = builder.gep(listed.data, [builder.add(values[4], stride.type(lane))])
            row = builder.zext(builder.load(at), stride.type)
            check_bounds(context, builder, table, 0, row, 1)
            offset = builder.mul(row, stride)
            address = builder.bitcast(builder.gep(first, [offset]), pair.as_pointer())
            pairs = builder.insert_element(pairs, builder.load(address, align=4), _INT(lane))
        mixed = builder.bitcast(pairs, ir.VectorType(_FLOAT, 2 * LANES))
        columns = [_shuffle(builder, mixed, mixed, range(at, 2 * LANES, 2)) for at in (0, 1)]
        return context.make_tuple(builder, result, columns)

    return result(points, types.intp, types.intp, rows, types.intp), generate


@kernel(forceinline=True)
def decay(x: Any) -> Any:
    """exp(−x) to float32's precision within ±50. Past 50 it is 0, so products stay normal."""
    halvings = maximum(minimum(x, 50), -50) * 1.4426950408889634
    whole = _truncate(halvings + 128.5) - 128
    t = (whole - halvings) * 0.6931471805599453
    series = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720))))))
    return zero_unless_below(series * _two_to_the(0 - whole), x, 50)


@kernel(forceinline=True)
def log(x: Any) -> Any:
    """ln x = e ln 2 + 2 artanh((m − 1) / (m + 1)) for x = m 2ᵉ, √½ ≤ m < √2. Finite at 0."""
    exponent, mantissa = _binary_exponent(x), _binary_mantissa(x)
    t = (mantissa - 1) / (mantissa + 1)
    square = t * t
    series = 2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7)))
    return exponent * 0.6931471805599453 + t * series


def padded(length: int) -> int:
    """The next whole number of lanes."""
    return -(-length // LANES) * LANES


def in_both_precisions(signature: str) -> list[str]:
    """With float32 and then float64 for each T, as `load_minus` takes either."""
    return [signature.replace("T", dtype) for dtype in ("f4", "f8")]
