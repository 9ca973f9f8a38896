//! `ketlab qec`.

use serde_json::json;
use sim_core::stats::{Row, read_csv};

use crate::campaign::{COIN, counts, sweep};
use crate::support::{User, assert_mentions};

fn qec(user: &User, flags: &str) -> Result<Vec<Row>, String> {
    let words: Vec<_> = ["qec"].into_iter().chain(flags.split_whitespace()).collect();
    user.run(&words).map(|text| read_csv(&text).unwrap())
}

#[test]
fn collect_gives_the_tool_s_counts_and_plot_draws_them() {
    let user = User::new();
    let flags = "collect --code surface_code:rotated_memory_z --distances 3 5 7 --rounds 4 -p 0.005 --noise_model test \
        --channels after_clifford_depolarization before_measure_flip_probability=2 --decoders pymatching pymatching-correlated \
        --max_shots 20_000 --max_errors 150 --max_seconds 100 --seed 11 --processes auto --save_resume_filepath out.csv";
    let rows = qec(&user, flags).unwrap();
    let expected = counts(&user.call("run_campaign", &sweep(&[])));
    assert_eq!(rows.iter().map(|row| (row.shots, row.errors)).collect::<Vec<_>>(), expected);
    assert_eq!(json!(qec(&user, "combine out.csv").unwrap()), json!(rows));
    for name in ["rates.png", "rates.svg"] {
        user.run(&["qec", "plot", "--in", "out.csv", "--out", name, "--rounds_key", "rounds"])
            .unwrap();
    }
    assert!(std::fs::read(user.path("rates.png")).unwrap().starts_with(b"\x89PNG"));
    assert_mentions(
        &std::fs::read_to_string(user.path("rates.svg")).unwrap(),
        &["pymatching-correlated", "per round"],
    );
}

#[test]
fn a_resumed_collection_takes_only_the_shots_that_are_missing() {
    let user = User::new();
    user.save("coin.stim", COIN);
    let collect = |shots: u64| {
        let flags = format!(
            "collect --circuits coin.stim --rounds 1 --noise_model given --decoders vacuous --max_shots {shots} \
             --max_errors 100000 --max_seconds 100 --seed 1 --save_resume_filepath out.csv"
        );
        qec(&user, &flags).map(|rows| rows[0].shots)
    };
    for shots in [1000, 1000, 2500] {
        assert_eq!(collect(shots).unwrap(), shots);
        assert_eq!(qec(&user, "combine out.csv").unwrap()[0].shots, shots);
    }
    assert_eq!(std::fs::read_to_string(user.path("out.csv")).unwrap().lines().count(), 3);

    let other_layout =
        "errors,shots,discards,seconds,decoder,strong_id,json_metadata\n1,2,0,0,a,b,{}\n";
    user.save("out.csv", other_layout);
    assert_mentions(&collect(10).unwrap_err(), &["columns"]);
    assert_eq!(std::fs::read_to_string(user.path("out.csv")).unwrap(), other_layout);
}

#[cfg(unix)]
#[test]
fn an_interrupted_collection_prints_and_records_its_shots() {
    let user = User::new();
    let flags = "qec collect --code surface_code:rotated_memory_x --distances 11 --rounds 11 -p 0.005 --noise_model uniform \
        --channels all --decoders pymatching --max_shots 10000000 --max_errors 100000 --max_seconds 100 --save_resume_filepath out.csv";
    let mut process = user.start(&flags.split_whitespace().collect::<Vec<_>>());
    while std::fs::read_to_string(user.path("out.csv")).unwrap_or_default().lines().count() < 2 {
        assert!(process.0.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", process.0.id())])
        .status()
        .unwrap();
    let printed =
        read_csv(&std::io::read_to_string(process.0.stdout.take().unwrap()).unwrap()).unwrap();
    assert!(!process.0.wait().unwrap().success());
    let run_id = user.call("journal_list", &json!({}))["records"][0]["run_id"].take();
    let outputs = user.call("journal_get", &json!({ "run_id": run_id }))["outputs"].take();
    assert_eq!(
        (&outputs["terminated_by"], counts(&outputs)[0].0),
        (&json!("cancelled"), printed[0].shots)
    );
    assert_eq!(qec(&user, "combine out.csv").unwrap()[0].shots, printed[0].shots);
}

#[test]
fn statistics_above_a_ceiling_are_refused_and_equal_passes() {
    let user = User::new();
    let text = "shots,errors,discards,seconds,decoder,strong_id,json_metadata\n9,1,0,0,a,x,{}\n9,2,0,0,a,y,{}\n";
    user.save("a.csv", text);
    for (ceiling, equal) in
        [("max-rows", 2), ("max-csv-bytes", text.len()), ("max-total-csv-bytes", 2 * text.len())]
    {
        let combine =
            |limit: usize| qec(&user, &format!("combine a.csv a.csv --ceiling-{ceiling} {limit}"));
        assert_eq!(combine(equal).unwrap()[1].errors, 4);
        assert_mentions(
            &combine(equal - 1).unwrap_err(),
            &[ceiling, &equal.to_string(), &(equal - 1).to_string()],
        );
    }
    let twice = user.call("load_stats", &json!({ "texts": [text, text] }));
    assert_mentions(&twice["warnings"].to_string(), &["twice"]);
}
