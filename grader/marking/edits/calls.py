"""Edits of a call: another function, other options, or no call at all."""

import ast
from collections.abc import Iterator

from grader.marking.edits.model import Edit, Spot, called, is_number

_NUMPY_SISTERS = (
    ("logarithm", "log log10 log2 exp"),
    ("function", "std var mean"),
    ("function", "mean median sum"),
    ("function", "min max"),
    ("function", "percentile quantile"),
    ("function", "argmin argmax"),
    ("function", "sin cos tan"),
    ("function", "ceil floor round"),
    ("function", "sqrt square abs"),
    ("function", "corrcoef cov"),
    ("function", "radians degrees"),
    ("function", "zeros ones"),
    ("function", "zeros_like ones_like"),
)
_OTHER_SISTERS = (
    ("tail", "sf cdf pdf pmf"),
    ("tail", "ppf isf"),
    ("tail", "erf erfc"),
    ("function", "ppf cdf"),
    ("function", "std sem"),
    ("function", "norm t chi2 f"),
    ("function", "ttest_ind ttest_rel"),
    ("function", "pearsonr spearmanr"),
    ("function", "idxmin idxmax"),
    ("function", "solve lstsq dot"),
    ("function", "len sum"),
    ("function", "count sum"),
    ("result", "slope intercept rvalue stderr intercept_stderr"),
    ("result", "statistic pvalue"),
    ("result", "value stderr"),
    ("result", "chisqr redchi"),
    ("result", "params bse tvalues"),
    ("result", "ssr ess scale mse_resid centered_tss"),
    ("result", "rsquared rsquared_adj"),
    ("result", "resid fittedvalues wresid"),
    ("result", "residual best_fit init_fit"),
    ("result", "aic bic"),
    ("result", "fvalue f_pvalue"),
    ("result", "nominal_value std_dev"),
    ("result", "n s"),
    ("dof", "df_resid df_model nobs"),
    ("dof", "nfree ndata nvarys"),
)
_SISTERS = [(kind, names.split()) for kind, names in _NUMPY_SISTERS + _OTHER_SISTERS]
_IN_NUMPY = {name for _, names in _NUMPY_SISTERS for name in names.split()}

_DDOF = (("ddof=1", "dof", 0.8), ("ddof=0", "dof", 1), ("ddof=2", "dof", 2.5))
_AXES = (("axis=0", "option", 2.5), ("axis=1", "option", 2.5))
_SIDES = (('alternative="greater"', "tail", 2), ('alternative="less"', "tail", 2))
# In these, {} is a variable.
_OPTIONS = {
    **dict.fromkeys(("std", "var", "nanstd", "nanvar"), _DDOF + _AXES),
    **dict.fromkeys(("mean", "sum", "median", "min", "max"), _AXES),
    **dict.fromkeys(("sem", "cov", "chisquare"), _DDOF),
    **dict.fromkeys(("ttest_1samp", "ttest_rel", "binomtest"), _SIDES),
    "ttest_ind": (("equal_var=False", "option", 1.5), *_SIDES),
    "chi2_contingency": (("correction=False", "option", 1.5),),
    "vander": (("increasing=True", "order", 1.5),),
    "average": (("weights=1 / {} ** 2", "weights", 2), ("weights={}", "weights", 2)),
    "polyfit": (("w=1 / {}", "weights", 2), ("w={}", "weights", 3)),
    "WLS": (("weights=1 / {} ** 2", "weights", 2), ("weights={}", "weights", 2.5)),
    "curve_fit": (
        ("absolute_sigma=True", "option", 1),
        ("sigma={}", "weights", 2),
        ("sigma={}, absolute_sigma=True", "weights", 2.5),
    ),
    "fit": (
        ("scale_covar=False", "option", 2),
        ("weights=1 / {}", "weights", 2.5),
        ("w=1 / {}", "weights", 3.5),
    ),
    "minimize": (("scale_covar=False", "option", 2),),
}
_ATTRIBUTES = {
    "coef": (("{}.convert().coef", "result"),),
    "size": (("len({})", "dof"), ("{}.sum()", "function")),
    "abs": (("({} ** 2).abs", "power"),),
}
_UNDONE = {"sqrt": "root", "abs": "sign", "log": "logarithm", "log10": "logarithm"}
_UNDONE |= {"exp": "logarithm", "square": "power", "round": "rounding", "int": "rounding"}


def sisters(spot: Spot) -> Iterator[Edit]:
    node = spot.node
    if isinstance(node, ast.Attribute):
        name, start = node.attr, spot.end(node) - len(node.attr.encode())
    elif isinstance(node, ast.Name) and called(spot.parent) == node.id:
        name, start = node.id, spot.start(node)
    else:
        return
    for kind, names in _SISTERS:
        for other in names if name in names else ():
            is_bare = isinstance(node, ast.Name) and other in _IN_NUMPY - {"min", "max"}
            text = f"np.{other}" if is_bare else other
            if other != name:
                yield Edit(start, spot.end(node), text, node.end_lineno or 1, kind, 1.4)
    if name == "list":
        yield spot.becomes("sorted", "order", 2)
    if name == "int":
        yield spot.becomes("np.ceil", "rounding", 2.5)
    if isinstance(node, ast.Attribute) and name in _ATTRIBUTES:
        for form, kind in _ATTRIBUTES[name]:
            yield spot.becomes(form.format(spot.operand(node.value)), kind, 1.8)


def other_arguments(spot: Spot) -> Iterator[Edit]:
    node = spot.node
    if not isinstance(node, ast.Call):
        return
    given = sorted([*node.args, *node.keywords], key=spot.start)
    end = spot.end(given[-1]) if given else spot.end(node) - 1
    if end == spot.end(node):  # a bare generator shares the call's brackets
        return
    line = spot.source.count(b"\n", 0, end) + 1
    for option, kind, rarity in _OPTIONS.get(called(node), ()):
        if all(each.arg != option.partition("=")[0] for each in node.keywords):
            for place, name in enumerate(spot.vocabulary.names if "{}" in option else [""]):
                text = ", " * bool(given) + option.format(name)
                yield Edit(end, end, text, line, kind, rarity + 0.1 * place)
    for place, each in enumerate(given):
        if isinstance(each, ast.keyword):
            kind = {"ddof": "dof", "w": "weights", "sigma": "weights"}.get(each.arg or "", "option")
            start = spot.end(given[place - 1]) if place else spot.start(each)
            yield Edit(start, spot.end(each), "", each.lineno, kind, 2.2)
    for place in range(1, 0 if node.keywords else len(node.args)):
        yield Edit(spot.end(given[place - 1]), end, "", node.args[place].lineno, "option", 2.8)
    yield from _other_models(spot, ", ".join(map(spot.text, given)))


def _other_models(spot: Spot, arguments: str) -> Iterator[Edit]:
    """Slips whose mending changes both the function and its arguments."""
    node, names = spot.node, spot.vocabulary.names
    name, function = called(node), spot.text(node.func)
    if name == "exp" and node.args:
        yield spot.becomes_formula(f"10.0 ** {spot.operand(node.args[0])}", "logarithm", 1.4)
    elif name == "abs" and node.args:
        yield spot.becomes_formula(f"{spot.operand(node.args[0])} ** 2", "power", 2)
    elif name == "range" and len(node.args) == 1:
        yield spot.becomes(f"range(1, {arguments})", "index", 2)
    elif name == "OLS":
        for each in names:
            text = f"{function[:-3]}WLS({arguments}, weights=1 / {each} ** 2)"
            yield spot.becomes(text, "weights", 2.8)
        for design in node.args[1:2]:
            constant = f"{function[:-3]}add_constant({spot.text(design)})"
            yield spot.becomes(constant, "term", 2, design)
    elif function.endswith(f"norm.{name}") and len(node.args) == 1:
        for each in names:
            for dof in (each, f"{each} - 1", f"{each} - 2", f"len({each}) - 1", f"len({each}) - 2"):
                yield spot.becomes(f"stats.t.{name}({arguments}, {dof})", "function", 3.5)
    elif function.endswith(f"t.{name}") and node.args:
        yield spot.becomes(f"stats.norm.{name}({spot.text(node.args[0])})", "function", 2.5)
    elif name == "mean" and node.args:
        for each in names:
            for weights in (each, f"1 / {each} ** 2"):
                yield spot.becomes(f"np.average({arguments}, weights={weights})", "weights", 3.5)


def on_each_argument(spot: Spot) -> Iterator[Edit]:
    """The same step left out of both x and y."""
    if isinstance(spot.node, ast.Call) and len(spot.node.args) > 1:
        x, y = spot.node.args[:2]
        masks = (f"{{}}[{name}]" for name, may_be_array in spot.vocabulary.terms if may_be_array)
        forms = {"np.log({})": "logarithm", "np.log10({})": "logarithm", "1 / {}": "reciprocal"}
        forms |= {"{} / 2": "factor", "{} - 1": "dof"}
        for form, kind in (forms | dict.fromkeys(masks, "index")).items():
            text = ", ".join(form.format(spot.operand(each)) for each in (x, y))
            yield Edit(spot.start(x), spot.end(y), text, x.lineno, kind, 3.8)


def results_dropped(spot: Spot) -> Iterator[Edit]:
    """``table.sort_values(...)`` on a line of its own changes nothing."""
    match spot.node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name))) as call):
            yield spot.becomes(f"{name} = {spot.text(call)}", "result", 1.5)


def steps_too_many(spot: Spot) -> Iterator[Edit]:
    node = spot.node
    if isinstance(node, ast.Call) and node.args and not isinstance(node.args[0], ast.Starred):
        kind = _UNDONE.get(called(node))
        yield spot.becomes(spot.operand(node.args[0]), kind or "function", 1.9 if kind else 4.5)
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        yield spot.becomes(spot.operand(node.func.value), "function", 4.5)
    elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        is_reversal = spot.text(node.slice) == "::-1"
        kind, rarity = ("order", 1.5) if is_reversal else ("index", 3.5)
        yield spot.becomes(spot.operand(node.value), kind, rarity)
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow) and is_number(node.left):
        yield spot.becomes(f"np.exp({spot.text(node.right)})", "logarithm", 1.6)
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield spot.becomes(spot.operand(node.value), "order", 2.5)
