"""Where runs failed, never ended or gave their first NaN, and in how many recordings."""

from etscope.fleet._engines import Row
from etscope.fleet._selection import Answer, Selection, describe_line, in_order

_FAILURE = ("status", "phase", "method", "error", "op", "line_key")


def failures(selection: Selection) -> Answer:
    """A run that was under way in one save of its recorder, and has an end in another, is not a crash."""
    labels = "".join(f"{label}, " for label in selection.labels)
    group = labels + ", ".join(_FAILURE)
    found = selection.query(f"""
        , ended AS (
            SELECT recording, run_key FROM runs JOIN tracks USING (trace, track)
            WHERE state IN ('complete', 'warm-up')
            UNION ALL
            SELECT recording, run_key FROM failures JOIN tracks USING (trace, track) WHERE status = 'error'
        ), seen AS (
            SELECT * FROM failures JOIN chosen USING (trace, track)
            JOIN (SELECT trace, path FROM files) paths USING (trace)
        )
        SELECT {group}, count(DISTINCT recording) AS recordings, min(path) AS example,
            min(source_file) AS source_file, min(line) AS first_line, max(line) AS last_line,
            min(line_text) AS line_text, min(module) AS module, count(DISTINCT module) AS modules,
            min(cause) AS cause
        FROM seen
        WHERE NOT EXISTS (
            SELECT 1 FROM ended
            WHERE seen.status = 'unfinished'
                AND ended.recording = seen.recording AND ended.run_key = seen.run_key
        )
        GROUP BY {group}
    """)
    sizes = selection.query(
        f"SELECT {labels} count(DISTINCT recording) AS recordings FROM chosen GROUP BY ALL"
    )
    totals = {tuple(selection.labels_of(row).values()): row["recordings"] for row in sizes}

    def describe(row: Row) -> Row:
        total = totals[tuple(selection.labels_of(row).values())]
        others = f" +{row['modules'] - 1}" if row["modules"] > 1 else ""
        return {
            "labels": selection.labels_of(row),
            **{column: row[column] for column in ("status", "phase", "method", "error", "op")},
            "module": row["module"] and row["module"] + others,
            "source": row["line_key"]
            and describe_line(row["source_file"], row["first_line"], row["last_line"]),
            "line_text": row["line_text"],
            "recordings": row["recordings"],
            "share": row["recordings"] / total,
            "cause": row["cause"],
            "example": row["example"],
        }

    found.sort(
        key=lambda row: in_order(-row["recordings"], *(row[key] for key in (*selection.labels, *_FAILURE)))
    )
    count = sum(totals.values())
    notes = [] if found else [f"Nothing went wrong in the {count:,} recording{'s' * (count != 1)}."]
    return Answer([describe(row) for row in found], notes)
