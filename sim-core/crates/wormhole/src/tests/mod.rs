mod reference;

use std::f64::consts::SQRT_2;
use std::sync::Mutex;

use crate::{Backend, Candidate, Ensemble, Error, Model, Protocol};

const MODELS: [Model; 2] = [Model::Fermionic, Model::Qubit];
const BACKENDS: [Backend; 2] = [Backend::Exact, Backend::Trotter];

fn protocol(model: Model, n_majorana: u64, k_terms: u64, seed: u64) -> Protocol {
    Protocol {
        ensemble: Ensemble::new(n_majorana, k_terms).unwrap(),
        seed,
        coupling: SQRT_2,
        model,
        beta: model.default_beta(),
        t0: 0.3,
        with_message: true,
        backend: Backend::Exact,
        steps: 8,
    }
}

fn signal(protocol: &Protocol, mu: f64, t1: f64) -> f64 {
    protocol.information(&[mu], &[t1], &|_, _| true).unwrap()[0][0]
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64, case: &Protocol) {
    let Protocol { model, backend, seed, beta, steps, .. } = case;
    let modes = case.ensemble.n_majorana;
    assert!(
        (found - expected).abs() < tolerance,
        "{found} for {expected}: {model:?}, {backend:?}, N {modes}, seed {seed}, β {beta}, {steps} steps"
    );
}

#[test]
fn the_default_selection_finds_seed_61() {
    let ensemble = Ensemble::new(8, 10).unwrap();
    let ranked = ensemble.rank(200, ensemble.default_target(), &|_, _| true).unwrap();
    assert_eq!(ranked[0], Candidate { seed: 61, commuting: 34, anticommuting: 11 });
    assert!(ranked.is_sorted_by_key(|entry| (entry.commuting.abs_diff(34), entry.seed)));
    let spell = |term: &crate::Term| format!("{:+.4} {}", term.coefficient, term.pauli);
    let spelled: Vec<_> = ensemble.terms(61, SQRT_2).iter().map(spell).collect();
    let expected = "-XYXX +XYYY +YYZI -XYXY +YYIZ +YXXY -IXIY +XXIZ -IIZZ +ZIYY";
    assert_eq!(spelled.join(" ").replace("0.4472 ", ""), expected);
}

#[test]
fn commuting_pairs_are_those_that_share_an_even_number_of_modes() {
    for (n_majorana, k_terms) in [(4, 1), (6, 15), (8, 4), (12, 90), (22, 200)] {
        let ensemble = Ensemble::new(n_majorana, k_terms).unwrap();
        for Candidate { seed, commuting, .. } in ensemble.rank(5, 0, &|_, _| true).unwrap() {
            let terms = ensemble.terms(seed, 1.0);
            let pairs = (0..terms.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
            let even = pairs.filter(|&(a, b)| {
                terms[a].modes.iter().filter(|mode| terms[b].modes.contains(mode)).count() % 2 == 0
            });
            assert_eq!(commuting, even.count() as u64, "N {n_majorana}, seed {seed}");
        }
    }
}

#[test]
fn single_points_and_scans_match_the_plain_reference() {
    let cases = [
        (4, 1, 1.0, 0.0, 2),
        (6, 5, -0.8, 1.5, 3),
        (6, 15, 1.2, 0.0, 1),
        (8, 6, 1.4, 2.0, 5),
        (10, 4, 0.9, 1.0, 2),
    ];
    for (seed, (n_majorana, k_terms, coupling, beta, steps)) in (0..).zip(cases) {
        for (model, backend) in MODELS.into_iter().flat_map(|m| BACKENDS.map(|b| (m, b))) {
            let base = protocol(model, n_majorana, k_terms, seed);
            let case = Protocol { coupling, beta, steps, backend, t0: 0.45, ..base };
            let (mus, times) = ([9.0, -5.0], [0.0, -0.4, 0.7, 1.1, 0.2]);
            let scan = case.information(&mus, &times, &|_, _| true).unwrap();
            let (mu, t1) = (seed as usize % 2, seed as usize);
            let expected = reference::information(&case, mus[mu], times[t1]);
            assert_near(scan[mu][t1], expected, 1e-11, &case);
            assert_near(signal(&case, mus[mu], times[t1]), expected, 1e-11, &case);
        }
    }
}

#[test]
fn the_defaults_give_the_known_figures() {
    let figures = [[0.029_164_834_2, 0.042_708_644_7], [0.013_256_564_4, 0.017_932_351_0]];
    for (model, [positive, negative]) in MODELS.into_iter().zip(figures) {
        let case = protocol(model, 8, 10, 61);
        assert_near(signal(&case, 12.0, 0.6), positive, 1e-10, &case);
        assert_near(signal(&case, -12.0, 0.6), negative, 1e-10, &case);
    }
}

#[test]
fn nothing_arrives_without_a_coupling_or_a_message() {
    for model in MODELS {
        let case = Protocol { beta: 1.0, ..protocol(model, 6, 5, 3) };
        for backend in BACKENDS {
            assert_near(signal(&Protocol { backend, ..case.clone() }, 0.0, 0.6), 0.0, 1e-13, &case);
        }
        let silent = Protocol { with_message: false, ..case };
        let expected = reference::information(&silent, -12.0, 0.6);
        assert_near(signal(&silent, -12.0, 0.6), expected, 1e-12, &silent);
    }
}

#[test]
fn trotter_circuits_converge_to_the_exact_evolution_and_stay_there() {
    for model in MODELS {
        let exact = protocol(model, 8, 10, 61);
        let error = |steps| {
            let trotter = Protocol { backend: Backend::Trotter, steps, ..exact.clone() };
            (signal(&trotter, -12.0, 0.6) - signal(&exact, -12.0, 0.6)).abs()
        };
        let first_order = error(1000) / error(10_000);
        assert!((9.0..11.0).contains(&first_order), "{model:?}: {first_order}");
        assert!(error((1 << 53) - 1) < 1e-12, "{model:?}");
    }
}

#[test]
fn only_the_fermionic_model_prefers_a_negative_coupling() {
    let favoured = |model| {
        let delta = |seed| {
            let case = protocol(model, 8, 10, seed);
            signal(&case, -12.0, 0.6) - signal(&case, 12.0, 0.6)
        };
        (0..100).filter(|&seed| delta(seed) > 1e-12).count()
    };
    // Seven more qubit instances tie exactly, and rounding would give them either sign.
    assert_eq!(MODELS.map(favoured), [100, 48]);
}

#[test]
fn a_huge_beta_gives_the_cold_limit() {
    for (model, seed) in MODELS.into_iter().flat_map(|model| (0..6).map(move |seed| (model, seed)))
    {
        // Few terms make degenerate levels, and ground states that |I⟩ does not hold.
        let case = |beta| Protocol { beta, ..protocol(model, 8, 1 + seed, seed) };
        let cold = signal(&case(1e4), -12.0, 0.6);
        assert_near(signal(&case(f64::MAX), -12.0, 0.6), cold, 1e-10, &case(f64::MAX));
    }
    // This term has one Y, so h on L cancels h on R in the Bell pairs, at any temperature.
    let single = |seed| protocol(Model::Qubit, 6, 1, seed);
    let odd =
        |&seed: &u64| single(seed).ensemble.terms(seed, 1.0)[0].pauli.matches('Y').count() == 1;
    let hot = single((0..100).find(odd).unwrap());
    let cold = Protocol { beta: 1e6, ..hot.clone() };
    assert_near(signal(&cold, -12.0, 0.6), signal(&hot, -12.0, 0.6), 1e-12, &cold);
}

#[test]
fn only_the_products_of_j_with_times_matter() {
    let case = protocol(Model::Fermionic, 8, 10, 61);
    let scaled = Protocol { coupling: SQRT_2 * 1e300, beta: 3e-300, t0: 3e-301, ..case.clone() };
    assert!(scaled.check("t1", &[6e-301]).is_ok());
    assert_near(signal(&scaled, 12.0, 6e-301), signal(&case, 12.0, 0.6), 1e-12, &case);
    assert!(matches!(scaled.check("t1", &[0.6]), Err(Error::Argument { name: "t1", .. })));
}

#[test]
fn threads_change_nothing() {
    for backend in BACKENDS {
        let case = Protocol { backend, ..protocol(Model::Fermionic, 12, 20, 1) };
        let count = if backend == Backend::Exact { 1000 } else { 12 };
        let times: Vec<_> = (0..count).map(|index| 0.01 * f64::from(index)).collect();
        let [alone, together] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| case.information(&[12.0, -12.0], &times, &|_, _| true).unwrap())
        });
        assert_eq!(alone, together);
    }
}

#[test]
fn progress_rises_steadily_and_a_stop_is_obeyed() {
    for backend in BACKENDS {
        let case = Protocol { backend, ..protocol(Model::Fermionic, 14, 20, 1) };
        let heard = Mutex::new(Vec::new());
        let run = |until: f64| {
            let listen = |done, total| {
                heard.lock().unwrap().push(done as f64 / total as f64);
                (done as f64) < until * total as f64
            };
            case.information(&[12.0, -12.0], &[0.1, 0.2, 0.3, 0.4, 0.5], &listen)
        };
        run(2.0).unwrap();
        let shares = std::mem::take(&mut *heard.lock().unwrap());
        assert!(
            shares.windows(2).all(|pair| (1e-9..0.2).contains(&(pair[1] - pair[0]))),
            "{shares:?}"
        );
        assert!(matches!(run(0.3), Err(Error::Stopped)));
        assert!(heard.lock().unwrap().iter().all(|&share| share < 0.6));
    }
}
