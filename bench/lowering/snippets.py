"""Pieces of PTX from which the experiments make their kernels."""

STORE = "st.global.f32 [%rd1], %f1;"
COPY = "cp.async.ca.shared.global [%r4], [%rd1], 4;"
ONCE = '.pragma "nounroll";'
KEEP_WORD = "st.global.u32 [%rd2+8], %r5;"


def kernel(name: str, body: str) -> str:
    """%rd1, %rd2 and %r4 point to the thread's own words, %r1 is its number, and %r2 a parameter.

    %f1 is the result. What comes before a bar in `body` is for the kernel's head.
    """
    directives, _, body = body.rpartition("|")
    return f""".visible .entry {name}(.param .u64 from, .param .u64 to, .param .u32 count,
        .param .align 8 .b8 more[256]) {directives} {{
        .reg .pred %p<9>; .reg .b32 %r<300>; .reg .f32 %f<300>;
        .reg .b64 %rd<20>; .shared .align 16 .b8 tile[16384];
        ld.param.u64 %rd8, [from]; ld.param.u64 %rd9, [to]; ld.param.u32 %r2, [count];
        cvta.to.global.u64 %rd8, %rd8; cvta.to.global.u64 %rd9, %rd9;
        mov.u32 %r1, %tid.x; mul.wide.u32 %rd3, %r1, 4;
        add.s64 %rd1, %rd8, %rd3; add.s64 %rd2, %rd9, %rd3;
        mov.u32 %r4, tile; mad.lo.s32 %r4, %r1, 4, %r4;
        cvt.rn.f32.u32 %f2, %r1; mov.f32 %f1, %f2;
        {body}
        st.global.f32 [%rd2], %f1; ret; }}""".replace(";", ";\n")


def repeated(n: int, text: str) -> str:
    """In `text`, {i} counts from 10, and {offset} from 0 in steps of 128."""
    return "".join(text.format(i=10 + i, offset=128 * i) for i in range(n))


def chain(n: int) -> str:
    return "fma.rn.f32 %f1, %f1, %f1, %f2;" * n


def squares(n: int) -> str:
    return "mul.rn.f32 %f1, %f1, %f1;" * n


def sums(n: int) -> str:
    """Of the first n of the registers that `repeated` counts."""
    return repeated(n, "add.rn.f32 %f1, %f1, %f{i};")


def loads(n: int, space: str = "global") -> str:
    """Each with one operation that uses it."""
    base = "%rd1" if space == "global" else "%r4"
    use = "fma.rn.f32 %f1, %f1, %f2, %f{i};"
    return repeated(n, f"ld.{space}.f32 %f{{i}}, [{base}+{{offset}}];{use}")


def loop(body: str, bound: object = "%r2") -> str:
    """It advances the addresses that the body uses."""
    steps = "add.s64 %rd1, %rd1, 8192;" if "[%rd1]" in body or "[%rd1+" in body else ""
    steps += "add.s32 %r4, %r4, 4;" if "%r4" in body else ""
    return f"""mov.u32 %r3, 0; top: {body} {steps} add.s32 %r3, %r3, 1;
        setp.lt.s32 %p1, %r3, {bound}; @%p1 bra top;"""


def wide_loop(n: int) -> str:
    return loop(chain(1) + "mul.lo.s64 %rd3, %rd3, %rd3;" * n) + "st.global.u64 [%rd2+8], %rd3;"


def nested_loops(body: str) -> str:
    return loop(f"""{body} mov.u32 %r5, %r1; inner: {ONCE} popc.b32 %r5, %r5;
        cvt.rn.f32.u32 %f4, %r5; add.rn.f32 %f1, %f1, %f4;
        setp.gt.u32 %p4, %r5, 1; @%p4 bra inner;""")


def sums_from_zero(n: int) -> str:
    steps = repeated(n, "fma.rn.f32 %f{i}, %f{i}, %f2, {i}.0;")
    return repeated(n, "mov.f32 %f{i}, 0f00000000;") + loop(ONCE + steps) + sums(n)


def advancing(n: int) -> str:
    """A loop that loads through n pointers."""
    steps = repeated(n, "ld.global.f32 %f{i}, [%rd{i}]; add.s64 %rd{i}, %rd{i}, 128;")
    return repeated(n, "mad.wide.u32 %rd{i}, %r1, {i}, %rd8;") + loop(ONCE + steps + sums(n))


def skipped(body: str, tested: str = "%r1", otherwise: str = "") -> str:
    other_side = f"bra join; other: {otherwise}" if otherwise else "other:"
    return f"setp.gt.u32 %p2, {tested}, 7; @%p2 bra other; {body} {other_side} join: {chain(1)}"


def skipped_load(n: int, tested: str = "%r1") -> str:
    """A load that is used after the join, and n operations."""
    load = "ld.global.f32 %f10, [%rd1];"
    return "mov.f32 %f10, 0f00000000;" + skipped(load + chain(n), tested) + sums(1)


def second_test(n: int) -> str:
    """`if (a && b)` around long code, where b takes n instructions."""
    steps = "fma.rn.f32 %f5, %f5, %f5, %f2;" * (n - 1)
    return f"""setp.gt.u32 %p2, %r1, 7; @%p2 bra join; mov.f32 %f5, %f2; {steps}
        setp.gt.f32 %p3, %f5, %f1; @%p3 bra join; {chain(30)} join: {chain(1)}"""


def parameters(n: int) -> str:
    """Uses n words of the parameters, no two side by side."""
    use = "ld.param.f32 %f3, [more+{}]; fma.rn.f32 %f1, %f1, %f1, %f3;"
    return "".join(use.format(8 * i) for i in range(n))


def copies(n: int) -> str:
    return repeated(n, "cp.async.ca.shared.global [%r4+{offset}], [%rd1+{offset}], 4;")


def transcendentals(n: int) -> str:
    """n independent ones, and then eight chains of other work to fill the gaps with."""
    slow = repeated(n, "add.rn.f32 %f3, %f2, {i}.5; ex2.approx.ftz.f32 %f{i}, %f3;")
    starts = repeated(8, "add.rn.f32 %f1{i}, %f2, {i}.0;")
    work = repeated(8, "fma.rn.f32 %f1{i}, %f1{i}, %f1{i}, %f2;")
    return slow + starts + work * n + sums(n) + repeated(8, "add.rn.f32 %f1, %f1, %f1{i};")


def products(n: int) -> str:
    """n products into eight sums, each with an operand from shared memory."""
    text = repeated(32, "add.rn.f32 %f{i}, %f2, {i}.0;")
    for i in range(n):
        total = "{" + ", ".join(f"%f{10 + i % 8 * 4 + k}" for k in range(4)) + "}"
        operand = f"{{%r{10 + 2 * i}, %r{11 + 2 * i}}}"
        text += f"""ldmatrix.sync.aligned.m8n8.x2.shared.b16 {operand}, [%r4+{128 * i}];
            mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {total}, {{%r1, %r2, %r1, %r2}},
            {operand}, {total};"""
    return text + sums(32)


def spilling(count: int, n: int) -> str:
    """So many values for 32 registers, each used twice after a loop, n operations apart."""
    values = repeated(count, "ld.global.f32 %f{i}, [%rd1+{offset}];") + "bar.sync 0;"
    use = "fma.rn.f32 %f1, %f1, %f1, %f{i};"
    return ".maxnreg 32 |" + values + loop(ONCE + chain(1)) + repeated(count, use + chain(n) + use)
