"""The forest's settings, for the method's form and for `IsolationForest` alike."""

from engine.core.parameters import Choice, Number

TREES = Number(
    name="trees",
    label="Trees",
    help="How many random trees are grown. More trees give steadier scores and take longer.",
    default=100,
    minimum=1,
    maximum=1_000_000,
)
SUBSAMPLE_SIZE = Number(
    name="subsample_size",
    label="Rows per tree",
    help="The subsample size: how many rows, drawn at random, each tree is grown on. "
    "A smaller table gives every tree all its rows.",
    default=256,
    minimum=2,
    maximum=1_000_000_000,
)
HEIGHT_LIMIT = Number(
    name="height_limit",
    label="Tree depth",
    help="The height limit: the most splits on a path. Automatic is log2 of the rows per tree, "
    "rounded up, or with fair cuts no limit. Fully grown trees split until every row stands "
    "alone.",
    default="auto",
    minimum=1,
    maximum=1_000_000,
    words={"auto": "Automatic", "none": "Fully grown"},
)
RULE = Choice(
    name="rule",
    label="Combine trees by",
    help="The product rule scores the mean path length. The sum rule averages each tree's own "
    "score, which gives more weight to the trees that isolate a row early.",
    default="product",
    labels={"product": "Product rule", "sum": "Sum rule"},
)
SPLITS = Choice(
    name="splits",
    label="Splits",
    help="An oblique split cuts a random mix of two number columns, so it can follow a slanted "
    "cloud of rows. It takes longer.",
    default="single",
    labels={"single": "One column", "oblique": "Oblique"},
)
CUTS = Choice(
    name="cuts",
    label="Cuts",
    help="A fair cut goes where it leaves both sides tightest, which sets a crowd of far rows "
    "apart. With oblique splits and 200 trees, this is the fair-cut forest.",
    default="random",
    labels={"random": "Random", "fair": "Fair"},
)
CATEGORIES = Choice(
    name="categories",
    label="Categories",
    help="By rarity, a split parts common levels from rare ones. By level, it parts any set of "
    "levels from the rest, and so can find a row that is odd only for its own level.",
    default="rarity",
    labels={"rarity": "By rarity", "levels": "By level"},
)
BLANKS = Choice(
    name="blanks",
    label="Blank numbers",
    help="As the median, a blank looks ordinary. Split apart, it is unusual wherever the rows like "
    "it have a value.",
    default="median",
    labels={"median": "As median", "apart": "Split apart"},
)
PARAMETERS = TREES, SUBSAMPLE_SIZE, HEIGHT_LIMIT, SPLITS, CUTS, CATEGORIES, BLANKS, RULE
