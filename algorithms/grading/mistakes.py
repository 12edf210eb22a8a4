"""The known mistakes, each with a sentence that a student can act on."""

from dataclasses import dataclass

from algorithms.grading.report import Diagnosis


@dataclass(frozen=True)
class Mistake:
    diagnosis: Diagnosis | None
    """None for one that has advice but no name, and so cannot be accepted."""
    advice: str
    vague: bool = False
    """Whether so many answers fit it that any other explanation is likelier."""


NOT_CENTERED = Mistake(
    "not_centered", "The data was not centred. Subtract each column's mean before you factorise."
)
KERNEL_NOT_CENTERED = Mistake(
    "not_centered",
    "The kernel matrix was not centred. Subtract its row and column means, and add its overall "
    "mean, before you factorise.",
)
CENTERED = Mistake(None, "The data was centred, but this task takes it as it is.")
MEAN_NOT_RESTORED = Mistake(
    "not_centered", "The mean was subtracted but not added back. Add it to the reconstruction."
)
STANDARDIZED = Mistake(
    "standardized",
    "The columns were divided by their standard deviations, but this task keeps their units.",
)
NOT_STANDARDIZED = Mistake(
    "not_standardized", "The columns were not scaled. Divide each by its standard deviation first."
)
DDOF = Mistake(
    "ddof",
    "A variance was divided by n where this task divides by n − 1, or the other way round. "
    "Check the ddof of your covariance and standard deviation.",
)
SINGULAR_VALUES = Mistake(
    "singular_values",
    "Singular values and eigenvalues were confused. An eigenvalue of the covariance is a "
    "singular value squared, over the covariance's divisor.",
)
ROOTS = Mistake("singular_values", "These are the square roots of the eigenvalues. Square them.")
ASCENDING_ORDER = Mistake(
    "ascending_order",
    "The eigenvalues were taken in rising order, as eigh returns them. Sort them from largest to "
    "smallest, with their eigenvectors, before you keep the first ones.",
)
EIGENVECTOR_ROWS = Mistake(
    "eigenvector_rows",
    "Rows of the eigenvector matrix were used, but its eigenvectors are its columns. Take "
    "vectors[:, i], not vectors[i].",
)
SUM_NOT_MEAN = Mistake(
    "sum_not_mean", "This is a sum over the rows where a mean is asked for. Divide by their number."
)
MEAN_NOT_SUM = Mistake(
    "sum_not_mean", "This is a mean over the rows where a sum is asked for. Leave out the division."
)
MEAN_OVER_CELLS = Mistake(
    None, "This is a mean over all cells. Sum over each row's columns, then average over the rows."
)
SCALED_ERROR = Mistake(
    None, "This error is that of the standardised columns. Measure it in the data's own units."
)
SHARE_OF_KEPT = Mistake(
    None, "These are shares of the kept variance. Divide by the sum of all the eigenvalues."
)
PERCENTAGES = Mistake(None, "These are percentages. Give shares, which sum to at most 1.")
WHITENED = Mistake(None, "Each component was scaled to one size, but this task does not whiten.")
NOT_WHITENED = Mistake(None, "This task whitens. Divide each component by its standard deviation.")
UNWEIGHTED_BETWEEN_SCATTER = Mistake(
    "unweighted_between_scatter",
    "The between-class scatter counts every class once. Weight each class's term by its number "
    "of rows.",
)
VARIANCE_NOT_DEVIATION = Mistake(
    None, "This is a variance where a standard deviation is asked for. Take its square root."
)
LOCAL_OPTIMUM = Mistake(
    "local_optimum",
    "The iteration ended in a poorer local optimum. Run it from several starts and keep the best.",
)
NOT_CONVERGED = Mistake(
    "not_converged",
    "The iteration stopped while it was still improving. Run it until nothing changes.",
    vague=True,
)
COLLAPSED = Mistake(
    "local_optimum",
    "A component has collapsed onto a few rows, which inflates the likelihood. Start again from "
    "other means.",
)
NEGATED = Mistake(None, "This is the negative log-likelihood. Change its sign.")
UNIT_CODES = Mistake(
    "sum_not_mean",
    "Here ZᵀZ is the identity, but the task asks that of ZᵀZ / n. Multiply Z by √n and divide A "
    "by it.",
)
LIBRARY_GAMMA = Mistake(
    None, "Here γ is 1 / (the number of columns), as in scikit-learn by default. Use the task's γ."
)
UNIT_EIGENVECTORS = Mistake(
    None, "These are unit eigenvectors. Multiply each by the square root of its eigenvalue."
)
