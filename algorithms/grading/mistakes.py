"""The known mistakes, each with a sentence that a student can act on."""

from dataclasses import dataclass

from algorithms.grading.report import Diagnosis


@dataclass(frozen=True)
class Mistake:
    diagnosis: Diagnosis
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
CENTERED = Mistake("centered", "The data was centred, but this task takes it as it is.")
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
    "per_cell_error",
    "This is a mean over all cells. Sum over each row's columns, then average over the rows.",
)
SCALED_ERROR = Mistake(
    "scaled_error",
    "This error is that of the standardised columns. Measure it in the data's own units.",
)
SHARE_OF_KEPT = Mistake(
    "share_of_kept",
    "These are shares of the kept variance. Divide by the sum of all the eigenvalues.",
)
SHARE_OF_TRACE = Mistake(
    "share_of_trace",
    "Divide by the sum of the positive eigenvalues alone, without the negative ones.",
)
PERCENTAGES = Mistake("percentages", "These are percentages. Give shares, which sum to at most 1.")
WHITENED = Mistake(
    "whitened", "Each component was scaled to one size, but this task does not whiten."
)
NOT_WHITENED = Mistake(
    "not_whitened", "This task whitens. Divide each component by its standard deviation."
)
UNWEIGHTED_BETWEEN_SCATTER = Mistake(
    "unweighted_between_scatter",
    "The between-class scatter counts every class once. Weight each class's term by its number "
    "of rows.",
)
VARIANCE_NOT_DEVIATION = Mistake(
    "variance_not_deviation",
    "This is a variance where a standard deviation is asked for. Take its square root.",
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
    "collapsed",
    "A component has collapsed onto a few rows, which inflates the likelihood. Start again from "
    "other means.",
)
NEGATED = Mistake(
    "negative_log_likelihood", "This is the negative log-likelihood. Change its sign."
)
UNIT_CODES = Mistake(
    "sum_not_mean",
    "Here ZᵀZ is the identity, but the task asks that of ZᵀZ / n. Multiply Z by √n and divide A "
    "by it.",
)
LIBRARY_GAMMA = Mistake(
    "library_gamma",
    "Here γ is 1 / (the number of columns), as in scikit-learn by default. Use the task's γ.",
)
UNIT_EIGENVECTORS = Mistake(
    "unit_eigenvectors",
    "These are unit eigenvectors. Multiply each by the square root of its eigenvalue.",
)
NEW_MEAN = Mistake(
    "new_mean", "The new rows were centred on their own mean. Subtract the training rows' mean."
)
NEW_ROWS_NOT_CENTERED = Mistake(
    "not_centered", "The new rows were not centred. Subtract the training rows' mean from them."
)
PLAIN_PCA = Mistake(
    "plain_pca",
    "This is plain PCA, with directions of length 1. Here the codes have unit variance, and A "
    "carries the scale.",
)
RESHAPED = Mistake(
    "reshape_not_transpose",
    "The right numbers are in the wrong places, as reshape leaves them. Use the transpose, .T.",
)
EIGH_NOT_SYMMETRIC = Mistake(
    "eigh_not_symmetric",
    "eigh was given S_W⁻¹S_B, which is not symmetric, and read only half of it. Use eig, or "
    "scipy.linalg.eigh(S_B, S_W).",
)
STANDARDIZED_LIKELIHOOD = Mistake(
    "standardized",
    "This is the likelihood of the standardised rows. For the rows as given, subtract n times the "
    "sum of the logarithms of the columns' standard deviations.",
)

# Iterations, and their wrong updates.

NOT_ITERATED = Mistake("not_iterated", "This is the starting point: no step has changed it.")
WRONG_STEP_COUNT = Mistake(
    "wrong_step_count",
    "Your steps are right, but their number is not the task's. Check the loop's bounds, and any "
    "rule that stops it early.",
)
MEDIAN_CENTERS = Mistake(
    "median_centers", "Each centre is its cluster's median. k-means moves it to the mean."
)
MANHATTAN_DISTANCE = Mistake(
    "manhattan_distance",
    "Rows were assigned by the sum of absolute differences. Use the Euclidean distance.",
)
FIXED_WEIGHTS = Mistake(
    "fixed_weights",
    "The weights are not updated: in every M step, set each to its mean responsibility.",
)
WEIGHTS_LEFT_OUT = Mistake(
    "weights_left_out",
    "The E step leaves the weights out. Multiply each density by its component's weight before "
    "you normalise.",
)
HARD_ASSIGNMENT = Mistake(
    "hard_assignment",
    "Each row was given wholly to one component. In the M step, weight every row by its "
    "responsibility.",
)
DIAGONAL_COVARIANCE = Mistake(
    "diagonal_covariance",
    "The covariances are diagonal, but this task fits whole matrices. Use outer products.",
)
FIXED_COVARIANCES = Mistake(
    "fixed_covariances", "The covariances are never updated. Estimate them in every M step."
)
NO_DETERMINANT = Mistake(
    "wrong_density", "The Gaussian density lacks its normaliser. Divide it by √det(2πΣ)."
)
NO_HALF = Mistake("wrong_density", "The exponent of the Gaussian density lacks its factor ½.")
STALE_MEANS = Mistake(
    "stale_means",
    "The covariances were measured about the previous means. Update the means first.",
)
COVARIANCE_OVER_ALL_ROWS = Mistake(
    "covariance_over_all_rows",
    "Each covariance was divided by the number of rows. Divide it by the sum of its component's "
    "responsibilities.",
)
UNBIASED_COVARIANCE = Mistake(
    "ddof",
    "The covariances have the correction that np.cov makes by default. The M step divides by the "
    "sum of the responsibilities, as ddof=0 does.",
)
NO_POSTERIOR_COVARIANCE = Mistake(
    "no_posterior_covariance",
    "The M step takes E[z]E[z]ᵀ for E[zzᵀ]. Add the covariance of z given x, in the updates of "
    "both A and η.",
)
NO_POSTERIOR_COVARIANCE_IN_ETA = Mistake(
    "no_posterior_covariance",
    "η was taken from the residuals alone. Add the trace of A Cov[z | x] Aᵀ to each row's error.",
)
FIXED_ETA = Mistake("fixed_eta", "η is never updated. Estimate it in every M step.")

# Hierarchical clustering and HDBSCAN.

WRONG_LINKAGE = Mistake(
    "wrong_linkage",
    "This is what another linkage gives. Check how you measure the distance between two clusters.",
)
NOISE_LABEL = Mistake(
    "noise_label", "The groups are right, but noise must have the label −1, and no cluster may."
)

# t-SNE and SNE.

MIXED_LOGARITHMS = Mistake(
    "mixed_logarithms",
    "The search for each bandwidth mixes log₂ and ln, and so finds another perplexity. Take the "
    "entropy and the perplexity's logarithm in the same base.",
)
NOT_SYMMETRIZED = Mistake(
    "not_symmetrized",
    "These are the conditional probabilities. The joint ones are (p(j|i) + p(i|j)) / 2n.",
)
NOT_NORMALIZED = Mistake(
    "not_normalized", "These are in the right proportions, but must sum to 1 over all pairs."
)
GRADIENT_FACTOR = Mistake(
    "gradient_factor",
    "This is the gradient times a constant. Check its sign, and the factor before the sum.",
)
