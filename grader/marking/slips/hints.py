"""What a student reads for each kind of slip. A hint says where to look, not what to write."""

from generator.language import translatable

HINTS = {
    "brackets": translatable("Check the brackets here."),
    "constant": translatable("Check the numbers on this line."),
    "data": translatable("These numbers differ from your data. Read the data from their file."),
    "dof": translatable("Check the degrees of freedom, or the count, here."),
    "factor": translatable("Check whether a factor is missing here, or is one too many."),
    "function": translatable("Check that this is the function that you need."),
    "index": translatable("Check which element you take here."),
    "line": translatable(
        "The other lines behind this answer look right. Check this one against the question."
    ),
    "logarithm": translatable("Check the logarithms and exponentials here, and their base."),
    "name": translatable("Check that each variable here is the one that you mean."),
    "operator": translatable("Check the operators on this line."),
    "option": translatable("Check the options of this call, also those that you left out."),
    "order": translatable("Check the order of the values here."),
    "power": translatable("Check the squares and other powers here."),
    "reciprocal": translatable("Check what is divided by what here."),
    "result": translatable("Check which part of the result you take here."),
    "root": translatable("Check whether a square root is missing here, or is one too many."),
    "rounding": translatable("Check the rounding here."),
    "sign": translatable("Check the signs here."),
    "tail": translatable("Check which tail, or how many tails, you take here."),
    "term": translatable("Check whether a term is missing here, or is one too many."),
    "unit": translatable("Check the units here: angles, percentages and powers of ten."),
    "weights": translatable("Check how the errors enter as weights here."),
}
