//! Series from CSV as it is really saved, and from records.

use ketlab_stats::{Series, read_series, record_series, series_fields, write_series};
use serde_json::json;

fn shown(series: &Series) -> String {
    format!("{:?}", series.columns())
}

/// The columns, the names and the warnings.
#[track_caller]
fn read(text: &str) -> (String, String, String) {
    let mut warnings = Vec::new();
    let series =
        read_series(text, &mut warnings).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    (shown(&series), series.names.unwrap_or_default().join("|"), warnings.join("\n"))
}

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let named = [
        "t,E\n0.5,-1200.25\n1,\n2,3\n",
        "\u{feff}t,E\r\n0.5,-1200.25\r\n\r\n1,NaN\r\n2,3",
        "t,E\r0.5,-1200.25\r1,NA\r2,3\r",
        "t;E\n0,5;-1.200,25\n1;#N/A\n2;3\n",
        "sep=;\nt;E\n0,5;−1 200,25\n1;inf\n2;3e0\n",
        "t\tE\n0,5\t-1200,25\n1\t\n2\t3\n",
        "# made by hand\n  t    E\n 0.5 \t-1200.25\n  1  nan\n# note\n  2  +3\n",
        "\"t\", \"E\"\n\"0.5\", \"-1,200.25\"\n1, \"\"\n 2 , 3 \n",
        "Run 5\n\nt,E,\n0.5,-1200.25,\n1,,\n2,3,\n,,\n",
        ",t,E\n,0.5,-1200.25\n,1,null\n,2,3\n",
        "```csv\nt|E\n0.5|-1200.25\n1|-Infinity\n2|3\n```\n",
        "day,t,E,note\n2024-01-01,0.5,-1200.25,fine\n2024-01-02,1,,\n2024-01-03,2,3,\n",
        "t,E,note\n0.5,-1200.25,fine\n1,,\n2,3,run 2\n",
    ];
    let bare = [
        "0.5,-1200.25\n1,\n2,3",
        "0,5 -1200,25\n1 NaN\n2 3\n",
        "My first run\n0.5,\t-1200.25\n1,\t\n2,\t3\n",
        "Report,\n,\n0.5,-1200.25\n1,\n2,3\n",
    ];
    for (texts, expected) in [(&named[..], "t|E"), (&bare, "")] {
        for text in texts {
            let (columns, names, _) = read(text);
            assert_eq!(columns, "[[0.5, 1.0, 2.0], [-1200.25, NaN, 3.0]]", "{text:?}");
            assert_eq!(names, expected, "{text:?}");
        }
    }
    assert_eq!(read("\"time\n(s)\",E\n1,2\n").1, "time (s)|E");
}

#[test]
fn what_is_passed_over_or_decided_is_told() {
    for (text, columns, told) in [
        ("E\n1.5\n\"\"\n2\n\n\n", "[[1.5, NaN, 2.0]]", "missing steps: line(s) 3"),
        ("1.5,2\n,\n3,4\n", "[[1.5, NaN, 3.0], [2.0, NaN, 4.0]]", "missing steps: line(s) 2"),
        ("1.5,2\n,\n", "[[1.5], [2.0]]", "left out at the end"),
        ("Title\nE\n1\n", "[[1.0]]", "passed over: line(s) 1"),
        ("E\n-74,5\n-74\n", "[[-74.5, -74.0]]", "line 2 was read as a decimal mark"),
        ("1,5\n1,05\n", "[[1.5, 1.05]]", "decimal mark"),
        ("1,2\n3,4\n", "[[1.0, 3.0], [2.0, 4.0]]", "two columns"),
        ("0,1,2\n3,4,5.5\n", "[[0.0, 3.0], [1.0, 4.0], [2.0, 5.5]]", "If it is a header"),
        ("at,E\n12:30,1\n", "[[1.0]]", "text were left out: cell(s) 1"),
    ] {
        let (found, _, warnings) = read(text);
        assert_eq!(found, columns, "{text:?}");
        assert!(warnings.contains(told), "{text:?}: {warnings}");
    }
    assert_eq!(read("sep=,\n1,500\n").0, "[[1.0], [500.0]]");
    assert_eq!(read("1\r\r\n2\r\r\n3\r\r\n4\r\r\n").0, "[[1.0, 2.0, 3.0, 4.0]]");
}

#[test]
fn what_is_ragged_or_ambiguous_is_refused_with_its_line() {
    for (text, line, cause) in [
        ("", 1, "no row of numbers"),
        ("t,E\n", 1, "no row of numbers"),
        ("1.5,2\n3\n", 2, "ragged"),
        ("1.5,2\r\n\r\n3,4,5\r\n", 3, "ragged"),
        ("t,E\n1,5,2,5\n", 2, "header on line 1 has 2"),
        ("t,E\n1,2\n1,5,2\n", 3, "ragged"),
        ("E\n1\n\n3\n4\n", 3, "blank line in a single column"),
        ("1.5\n2,5\n", 2, "ragged"),
        ("-74,5\n-74,641\n", 1, "sep=;"),
        ("1\t1,234\n2\t5\n", 1, "thousands"),
        ("1,5;2\n1.234;3\n", 2, "one decimal mark"),
        ("t,E\n1.0,2.O\n3,4\n", 2, "cell 2 is not a number"),
        ("1.0,x\n3,4\n", 1, "cell 2 is not a number"),
        ("t,E\n1,2\n3,four\n", 3, "cell 2 is not a number"),
        ("t,E\n1,2 V\n3,4 V\n", 2, "cell 2 is not a number"),
        ("E\nabout 1.5\n2\n", 2, "cell 1 is not a number"),
        ("E\n(1.5)\n(2)\n", 2, "cell 1 is not a number"),
        ("t,E\n-,-\n1,2\n", 2, "dashes"),
        ("1.5,2\n\"3,4\n5,6\n", 2, "quote"),
    ] {
        let error = read_series(text, &mut Vec::new()).expect_err(text);
        assert!(error.line == Some(line) && error.message.contains(cause), "{text:?}: {error}");
    }
    let wide = read_series(&"1.5,".repeat(Series::MAX_COLUMNS + 1), &mut Vec::new());
    assert!(wide.expect_err("too wide").message.contains("limit is 100000"));
    let long = read_series(&",".repeat(4_000_001), &mut Vec::new());
    assert!(long.expect_err("too long").message.contains("4000000 bytes"));
}

#[test]
fn written_names_are_no_formulas_and_read_back() {
    let names = ["=1+1", "@a,\"b\"", "-x", "#n"].map(String::from);
    let text = write_series(Some(&names), &[vec![0.1, -1e300, 3.0, 1e-7]]);
    assert_eq!(text, "\"'=1+1\",\"'@a,\"\"b\"\"\",\"'-x\",\"#n\"\n0.1,-1e300,3.0,1e-7\n");
    assert_eq!(
        read(&text),
        ("[[0.1], [-1e300], [3.0], [1e-7]]".into(), names.join("|"), String::new())
    );
}

#[test]
fn a_record_gives_numbers_rows_and_objects() {
    let outputs = json!({
        "energy": [1, null, 3],
        "symbols": ["H", "H"],
        "md": { "xyz": [[[1, 2], [3, 4]], [[5, 6], [7, 8]]] },
        "scan": [{ "t": 1, "note": "a", "at": { "x": 2 } }, { "t": 3, "note": "b", "at": { "x": null } }],
        "uneven": [[1], [2, 3]],
    });
    assert_eq!(series_fields(&outputs).len(), 4);
    for (field, names, columns) in [
        ("energy", "energy", "[[1.0, NaN, 3.0]]"),
        (
            "md.xyz",
            "xyz[0][0]|xyz[0][1]|xyz[1][0]|xyz[1][1]",
            "[[1.0, 5.0], [2.0, 6.0], [3.0, 7.0], [4.0, 8.0]]",
        ),
        ("scan.at.x", "x", "[[2.0, NaN]]"),
        ("scan.at", "x", "[[2.0, NaN]]"),
        ("md.xyz.1", "1[0]|1[1]", "[[5.0, 7.0], [6.0, 8.0]]"),
    ] {
        let (series, _) = record_series(&outputs, Some(field)).expect(field);
        assert_eq!(
            (shown(&series), series.names.expect("names").join("|")),
            (columns.into(), names.into())
        );
    }
    let refusal = |field| record_series(&outputs, field).expect_err("a refusal").message;
    assert!(refusal(None).contains("energy, md.xyz, scan, uneven"));
    assert!(refusal(Some("symbols")).contains("`symbols` is no series"));
    assert!(refusal(Some("uneven")).contains("item 1"));
    let (only, field) =
        record_series(&json!({ "scan": outputs["scan"], "n": 2 }), None).expect("one");
    assert_eq!((field.as_str(), only.n_rows(), only.columns().len()), ("scan", 2, 2));
}
