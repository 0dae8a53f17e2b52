"""`example`: a small synthetic data set of listeners who tag albums."""

import random

import polars as pl

from actr_tags.data.tables import Table

_SYNTHETIC = "This data set is synthetic: a seeded program made it, and no person is in it."

_GENRES = {
    "jazz": "bebop,swing,saxophone,piano,cool jazz,improvisation,big band,trumpet,fusion",
    "rock": "guitar,classic rock,indie,punk,grunge,garage,psychedelic,hard rock,70s",
    "electronic": "ambient,techno,house,synth,downtempo,dance,minimal,trip-hop,glitch",
    "folk": "acoustic,singer-songwriter,americana,banjo,celtic,ballads,protest,harmonies,country",
    "classical": "baroque,symphony,piano,opera,cello,choral,romantic,string quartet,minimal",
    "soul": "funk,motown,gospel,groove,blues,disco,70s,brass,ballads",
}
_PERSONAL = (
    "favourites,seen live,mellow,rainy day,road trip,late night,to buy,on vinyl,summer,work music,"
    "uplifting,melancholy,sunday morning,running,nostalgia,underrated,dinner,headphones"
)
_USERS, _ALBUMS = 80, 360
_START, _DAY = 1_577_836_800, 86_400  # 2020-01-01


def example_table() -> Table:
    """Simulate listeners who reuse recent tags, describe the album, or add personal tags."""
    rng = random.Random(2017)
    genres = list(_GENRES)
    albums = []
    for number in range(_ALBUMS):
        genre = genres[number % len(genres)]
        traits = [genre, *rng.choices(_GENRES[genre].split(","), k=4)]
        albums.append((f"album-{number + 1:03}", genre, traits))

    rows = []
    for number in range(_USERS):
        tastes, habits = rng.choices(genres, k=2), rng.choices(_PERSONAL.split(","), k=4)
        appeal = [
            (8 if genre in tastes else 1) / (rank + 20) for rank, (_, genre, _) in enumerate(albums)
        ]
        heard = rng.choices(range(_ALBUMS), appeal, k=3 + int(130 * rng.random() ** 2.5))
        time, history = _START + int(500 * _DAY * rng.random()), list[str]()
        for album, _, traits in (albums[choice] for choice in dict.fromkeys(heard)):
            time += 60 + int((40 * _DAY if rng.random() < 0.3 else 900) * rng.random())
            recency = [1 / (len(history) - position) for position in range(len(history))]
            tags = []
            for _ in range(1 + int(5 * rng.random())):
                urge = rng.random()
                if history and urge < 0.4:
                    tags += rng.choices(history, recency)
                else:
                    tags += rng.choices(traits if urge < 0.88 else habits)
            tags = list(dict.fromkeys(tags))
            history += tags
            rows.append((f"user-{number + 1:02}", album, time, tags))

    table = pl.DataFrame(rows, ["user", "resource", "time", "tag"], orient="row")
    columns = table.sort("time", maintain_order=True).to_dict()
    return Table("example", {}, notes=(_SYNTHETIC,)).with_columns(columns)
