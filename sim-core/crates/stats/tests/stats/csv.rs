//! One small table, saved in many ways.

use ketlab_stats::{Row, read_csv, write_csv};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use crate::row;

const HEADER: &str = "shots,errors,discards,seconds,decoder,strong_id,json_metadata,custom_counts";
const JSON: &str = r#""{""d"":3,""who"":""a, \""b\""""}""#;

fn line() -> String {
    format!("1234567,89,0,0.25,secret,id,{JSON},")
}

#[test]
fn every_way_of_saving_gives_the_clean_rows() {
    let line = line();
    let clean = Row {
        seconds: 0.25,
        decoder: "secret".into(),
        strong_id: "id".into(),
        ..row(1_234_567, 89, json!({ "d": 3, "who": "a, \"b\"" }))
    };
    let texts = [
        format!("{HEADER}\n{line}"),
        format!("\u{feff}{HEADER}\r\n\r\n,,,,,,,\r\n{line}\r\n   \r\n"),
        format!("{HEADER}\r{line}\r"),
        format!("Night run: shots, errors and \"more\n\n{}\n{line}\n", HEADER.to_uppercase()),
        format!("{HEADER}\n\u{feff}{HEADER}\n{line},,\n{HEADER}\n"),
        format!("{HEADER}\n 1234567 , 89.0 , 0 , \"0.25\" , secret , id , {JSON} , \n"),
        format!("{HEADER}\n\"1,234,567\",89,0,2.5e-1,secret,id,{JSON}\n"),
        format!("sep=;\n{}\n1.234.567;89;0;0,250;secret;id;{JSON};\n", HEADER.replace(',', ";")),
        format!("{}\n1234567\t89\t0\t0,25\tsecret\tid\t{JSON}\t\n", HEADER.replace(',', "\t")),
        format!(
            "{HEADER}\n1234550,80,0,0.125,secret,id,{JSON},\n\
             note,JSON Metadata,Strong ID,decoder,seconds,discards,errors,shots\n\
             \"two\nlines\",{},id,secret,0.125,0,9,17\n",
            JSON.replace('3', "3.0"),
        ),
    ];
    for text in texts {
        assert_eq!(read_csv(&text), Ok(vec![clean.clone()]), "{text}");
    }
}

#[test]
fn a_doubtful_line_is_refused_by_number_and_never_quoted() {
    let line = line();
    let cases = [
        (line.replace("1234567", "1.23E+11"), "`shots` is in scientific notation"),
        (line.replace("1234567", "1.000"), "may be a decimal mark"),
        (line.replace("1234567", "18446744073709551616"), "64 bits"),
        (line.replace("1234567", "18446744073709551615"), "add up to more"),
        (line.replace("1234567", "88"), "more than `shots`"),
        (line.replace("89", "-1"), "`errors` is not a whole number"),
        (line.replace("0.25", "NaN"), "`seconds` must be a finite number"),
        (line.replace("0.25", "\"1,250\""), "may be a decimal mark"),
        (line.replace("0.25", "0,25") + "{}", "9 cell(s)"),
        (line.replace("secret", "secret2"), "a different `decoder`"),
        (line.replace("secret", "secr\u{fffd}t"), "UTF-8"),
        (line.replace(":3", ":NaN"), "`json_metadata` is not JSON"),
        (format!("{line}\"{{\"\"n\"\":0.5}}\""), "`custom_counts`"),
        (format!("{line}\"open\n1,0,0,0,a,b,null,\n"), "is not closed"),
        ("1234567,89,0,0.25,,,,".to_owned(), "`json_metadata` is empty"),
        (format!("{HEADER},Shots"), "`shots` twice"),
        (HEADER.replace("discards,", ""), "column(s) discards"),
    ];
    for (bad, cause) in cases {
        let error = read_csv(&format!("title\r\n{HEADER}\r\n{line}\r\n\r\n{bad}")).unwrap_err();
        assert_eq!(error.line, Some(5), "{bad}: {error}");
        assert!(error.message.contains(cause) && !error.message.contains("secr"), "{bad}: {error}");
    }
    assert_eq!(read_csv(&format!("\n{line}\n{HEADER}\n")).unwrap_err().line, Some(2));
    let shifted =
        "json_metadata,decoder,strong_id,seconds,discards,errors,shots,note\n{},a,b,0,0,0,1,234,";
    assert!(read_csv(shifted).unwrap_err().message.contains("9 cell(s)"));
    assert!(read_csv("").unwrap_err().message.contains("header is missing"));
}

#[test]
fn a_last_line_cut_anywhere_is_refused() {
    let line = line();
    for end in 1..line.len() {
        let error = read_csv(&format!("{HEADER}\n{line}\n{}", &line[..end])).unwrap_err();
        assert!(error.line == Some(3) && error.message.contains("cut short"), "{end}: {error}");
    }
}

#[test]
fn rows_are_written_as_sinter_writes_them() {
    let mut first = Row { seconds: 0.0324, ..row(45329, 306, json!({ "p": 0.003, "d": "é" })) };
    (first.decoder, first.strong_id) = ("pymatching".into(), "=1+1".into());
    first.mark_seed(7);
    let others = [2.5, 12.34].map(|seconds| Row { seconds, ..Row::default() });
    let expected = r#"     shots,    errors,  discards, seconds,decoder,strong_id,json_metadata,custom_counts
     45329,       306,         0,   0.032,pymatching,'=1+1,"{""d"":""\u00e9"",""p"":0.003}","{""seed=7"":45329}"
         0,         0,         0,    2.50,,,{},
         0,         0,         0,    12.3,,,{},
"#;
    assert_eq!(write_csv(&[&[first], &others[..]].concat()), expected);
}

#[test]
fn any_text_comes_back_and_none_starts_a_formula() {
    let alphabet: Vec<char> = "=+-@'\",; \t\n\r\\a😀".chars().collect();
    for seed in 0..3000 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut text = || -> String {
            (0..rng.random_range(0..6))
                .map(|_| alphabet[rng.random_range(0..alphabet.len())])
                .collect()
        };
        let rows = [Row {
            decoder: text().trim().into(),
            strong_id: text().trim().into(),
            custom_counts: [(text(), i64::MIN)].into(),
            ..row(u64::MAX, seed, json!({ text(): [text(), 1e-7, null] }))
        }];
        let written = write_csv(&rows);
        assert_eq!(read_csv(&written), Ok(rows.to_vec()), "seed {seed}: {written}");
        let record =
            ::csv::Reader::from_reader(written.as_bytes()).records().next().unwrap().unwrap();
        assert!(!record.iter().any(|cell| cell.starts_with(['=', '+', '-', '@'])), "seed {seed}");
    }
}
