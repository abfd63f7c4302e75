"""Which lines, modules or operators got slower from one version to another, and on which devices.

One recording gives one sample for each place: its typical time there. The runs of one recording share a
device, its temperature and its other work, so they are not counted as evidence one by one. For each group
of devices, kind of run and place, the samples of the two versions are compared by their ranks (Mann and
Whitney's test), which assumes nothing of their distribution. A thousand places make a thousand chances of a
false alarm, so the chance that is allowed is shared out among them (Bonferroni's rule).
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import pyarrow

from etscope._library import EtscopeError
from etscope.fleet._engines import Row
from etscope.fleet._selection import KIND, Answer, Selection, describe_line, in_order, notes_on_programs

GROUPINGS = {"source": "line_key", "module": "module", "op": "op"}
_FALSE_ALARM = 0.01
_LEAST_CHANGE = 0.05


@dataclass(frozen=True)
class Place:
    name: str
    text: str | None = None


def _sites(by: str) -> str:
    """Work that has no place under the grouping is known by its operator, in brackets."""
    return f"""
        , placed AS (
            SELECT *, compared_version = $new AS is_new, {GROUPINGS[by]} IS NOT NULL AS has_place,
                coalesce(
                    {GROUPINGS[by]}, concat('(', CASE WHEN kind = 'framework' THEN kind ELSE op END, ')')
                ) AS place_key
            FROM sites JOIN chosen USING (trace, track)
            WHERE phase = 'execute' AND compared_version IN ($old, $new) AND (counted OR module IS NOT NULL)
                AND {"true" if by == "op" else "etrecord IS NOT NULL"}
        )"""


def _family(by: str, row: Row) -> str:
    """A line's file, or a module's parent."""
    key: str = row["place_key"]
    if by == "op" or not row["has_place"]:
        return key
    return key.partition(":")[0] if by == "source" else key.rpartition(".")[0]


def _pair_places(by: str, found: list[Row]) -> tuple[dict[str, int], list[Place]]:
    """Numbers the places to compare, and says which of them each key belongs to.

    A line that was edited has a new key, and alone it would look like new work. So the keys that only one
    version has are pooled by family, and the pool is named for the slowest of its new ones.
    """
    sides: dict[str, set[bool]] = defaultdict(set)
    for row in found:
        sides[row["place_key"]].add(row["is_new"])
    pools: dict[tuple[bool, str], list[Row]] = defaultdict(list)
    for row in sorted(found, key=lambda row: (not row["is_new"], -round(row["typical"]), row["place_key"])):
        is_in_both = len(sides[row["place_key"]]) == 2
        pools[is_in_both, row["place_key"] if is_in_both else _family(by, row)].append(row)
    numbers: dict[str, int] = {}
    places: list[Place] = []
    for rows in pools.values():
        numbers |= {row["place_key"]: len(places) for row in rows}
        first, others = rows[0], sum(row["is_new"] for row in rows[1:])
        is_line = by == "source" and first["has_place"]
        name = describe_line(first["file"], first["first"], first["last"]) if is_line else first["place_key"]
        places.append(Place(f"{name} +{others}" if others else name, first["text"] if is_line else None))
    return numbers, places


def _compare(selection: Selection, by: str, old: str, new: str) -> list[Row]:
    group = ", ".join([*selection.labels, *KIND, "counted", "place"])
    # The engines add in different orders. A sample is rounded, so that they agree on which are tied.
    return selection.query(
        f"""{_sites(by)}, kinds AS (
            SELECT {group}, is_new, recording, max(program) AS program, max(runs) AS runs,
                sum(typical) AS typical
            FROM placed JOIN places USING (place_key)
            GROUP BY {group}, is_new, recording, trace, track, run_kind
        ), samples AS (
            SELECT {group}, is_new, max(program) AS program,
                floor(16 * sum(typical * runs) / sum(runs) + 0.5001) AS sixteenths
            FROM kinds GROUP BY {group}, is_new, recording
        ), ranked AS (
            SELECT *, rank() OVER (PARTITION BY {group} ORDER BY sixteenths)
                + count(*) OVER (PARTITION BY {group} ORDER BY sixteenths) AS twice_rank
            FROM samples
        )
        SELECT {group},
            min(CASE WHEN is_new THEN program END) <> max(CASE WHEN is_new THEN program END)
                OR min(CASE WHEN NOT is_new THEN program END) <> max(CASE WHEN NOT is_new THEN program END)
                AS is_mixed,
            count(CASE WHEN NOT is_new THEN 1 END) AS old_recordings,
            count(CASE WHEN is_new THEN 1 END) AS new_recordings,
            percentile(CASE WHEN NOT is_new THEN sixteenths END, 0.5) / 16 AS old_time,
            percentile(CASE WHEN is_new THEN sixteenths END, 0.5) / 16 AS new_time,
            sum(CASE WHEN is_new THEN twice_rank ELSE 0 END) / 2 AS new_ranks
        FROM ranked GROUP BY {group}""",
        old=old,
        new=new,
    )


def _p_value(old: int, new: int, wins: float) -> float:
    """The chance that luck alone makes the new sample the slower in at least `wins` of the old * new pairs.

    It is the normal approximation, with no correction for ties, which can only make it too high.
    """
    deviations = (wins - old * new / 2) / math.sqrt(old * new * (old + new + 1) / 12)
    return math.erfc(deviations / math.sqrt(2)) / 2


def _slower_rows(rows: list[Row], old_count: int, allowed: float, min_share: float) -> list[Row]:
    """Picks the places that got slower from the rows of one group of devices and one kind of run.

    A place that the old version lacks is taken to have had no time in each of its `old_count` samples.
    """
    run_time = sum(row["old_time"] or 0 for row in rows)
    slower = []
    for row in rows:
        old, new = row["old_recordings"] or old_count, row["new_recordings"]
        added = (row["new_time"] or 0) - (row["old_time"] or 0)
        if (
            added <= 0
            or run_time <= 0
            or added < max(min_share * run_time, _LEAST_CHANGE * (row["old_time"] or 0))
        ):
            continue
        wins = row["new_ranks"] - new * (new + 1) / 2 if row["old_recordings"] else old * new
        if (p_value := _p_value(old, new, wins)) <= allowed:
            change = added / row["old_time"] if row["old_time"] else None
            slower.append(
                {
                    **row,
                    "old_recordings": old,
                    "change": change,
                    "share": added / run_time,
                    "p_value": p_value,
                }
            )
    return slower


def _find_places(selection: Selection, by: str, old: str, new: str) -> list[Place]:
    """Lists the places to compare, and gives the engine the table `places`, from each key to its number."""
    found = selection.query(
        f"""{_sites(by)}
        SELECT is_new, place_key, has_place, min(source_file) AS file, min(line) AS first, max(line) AS last,
            min(line_text) AS text, sum(typical) AS typical
        FROM placed GROUP BY is_new, place_key, has_place""",
        old=old,
        new=new,
    )
    for version in (old, new):
        if not any(row["is_new"] == (version == new) for row in found):
            advice = "" if by == "op" else " with an ETRecord; ingest with --models, or compare --by op"
            raise EtscopeError(f"no trace of {version} has a complete execution{advice}")
    numbers, places = _pair_places(by, found)
    selection.engine.add_table(
        "places", pyarrow.table({"place_key": [*numbers], "place": [*numbers.values()]})
    )
    return places


def slower(selection: Selection, by: str, old: str, new: str, min_share: float) -> Answer:
    places = _find_places(selection, by, old, new)
    compared = sorted(_compare(selection, by, old, new), key=lambda row: row["place"])
    groups: dict[tuple[object, ...], list[Row]] = defaultdict(list)
    for row in compared:
        groups[in_order(*(row[column] for column in (*selection.labels, *KIND, "counted")))].append(row)
    allowed = _FALSE_ALARM / len(compared)
    found, too_few, unpaired = [], 0, 0
    for _, rows in sorted(groups.items()):
        old_count, new_count = (max(row[f"{side}_recordings"] for row in rows) for side in ("old", "new"))
        if not old_count or not new_count:
            unpaired += 1
        elif _p_value(old_count, new_count, old_count * new_count) > allowed:
            too_few += 1
        else:
            found += _slower_rows(rows, old_count, allowed, min_share)
    rows = [
        {
            "labels": selection.labels_of(row),
            **{column: row[column] for column in KIND},
            "name": places[row["place"]].name,
            "line_text": places[row["place"]].text,
            "old": row["old_time"],
            "new": row["new_time"],
            **{
                column: row[column]
                for column in ("change", "share", "p_value", "old_recordings", "new_recordings")
            },
        }
        for row in sorted(found, key=lambda row: -row["share"])
    ]
    tested = len(groups) - too_few - unpaired
    notes = [
        f"Compared {tested} of {len(groups)} groups"
        + ("." if rows or not tested else ", and nothing got slower.")
    ]
    notes += [f"{too_few} had too few recordings to tell a change from chance."] if too_few else []
    notes += [f"{unpaired} had runs of only one of the versions."] if unpaired else []
    return Answer(rows, notes + notes_on_programs(compared))
