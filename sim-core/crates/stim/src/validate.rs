//! Which arguments and targets each instruction takes. A problem's text follows the gate's name.

use crate::circuit::multiply;
use crate::{Action, Gate, Instruction, Target};

/// Probabilities that were rounded for printing may add up to this much.
const MAX_TOTAL: f64 = 1.000_000_1;

pub(crate) fn validate(instruction: &Instruction) -> Result<(), String> {
    let Instruction { gate, args, targets, .. } = instruction;
    check_args(gate, args)?;
    if let Some((index, wanted)) =
        targets.iter().enumerate().find_map(|(index, &target)| Some((index, wanted(gate, target)?)))
    {
        return Err(format!("takes {wanted}, so target {} does not fit", index + 1));
    }
    match gate.action {
        Action::MeasureProduct | Action::PhaseProduct => check_products(instruction),
        _ if takes_pairs(gate) => check_pairs(gate, targets),
        _ => Ok(()),
    }
}

fn check_products(instruction: &Instruction) -> Result<(), String> {
    for (number, product) in (1..).zip(instruction.written_products()) {
        if product.split(|&target| target == Target::Combiner).any(<[Target]>::is_empty) {
            return Err(format!("needs a Pauli on both sides of each `*` in product {number}"));
        }
        if !multiply(product).1 {
            return Err(format!(
                "needs Hermitian products, but product {number} has a factor of i"
            ));
        }
    }
    Ok(())
}

fn check_args(gate: &Gate, args: &[f64]) -> Result<(), String> {
    use Action as A;
    let (least, most) = match (gate.action, gate.name) {
        (A::Detector, _) | (_, "QUBIT_COORDS" | "SHIFT_COORDS") => return Ok(()),
        (_, "I_ERROR" | "II_ERROR") => (0, usize::MAX),
        (
            A::Clifford1 { .. }
            | A::Clifford2 { .. }
            | A::Reset(_)
            | A::PhaseProduct
            | A::Annotation,
            _,
        ) => (0, 0),
        (A::Measure { .. } | A::MeasurePair(_) | A::MeasureProduct | A::Pad, _) => (0, 1),
        (A::PauliChannel1, _) => (3, 3),
        (A::HeraldedPauliChannel1, _) => (4, 4),
        (A::PauliChannel2, _) => (15, 15),
        _ => (1, 1),
    };
    if !(least..=most).contains(&args.len()) {
        let bound = if least < most { "at most " } else { "" };
        let plural = if most == 1 { "" } else { "s" };
        let given = args.len();
        return Err(format!("takes {bound}{most} argument{plural} in parentheses, not {given}"));
    }
    if gate.action == A::Observable {
        let fits = args[0].fract() == 0.0 && (0.0..f64::from(u32::MAX)).contains(&args[0]);
        return fits
            .then_some(())
            .ok_or(format!("takes a whole number from 0 to {}", u32::MAX - 1));
    }
    if let Some(index) = args.iter().position(|p| !(0.0..=1.0).contains(p)) {
        return Err(format!("takes probabilities, but argument {} is outside 0 to 1", index + 1));
    }
    if args.iter().sum::<f64>() > MAX_TOTAL {
        return Err(
            "takes probabilities of exclusive cases, but these add up to more than 1".into()
        );
    }
    Ok(())
}

/// What the gate takes, if `target` is not among it.
fn wanted(gate: &Gate, target: Target) -> Option<&'static str> {
    use Action as A;
    let plain = matches!(target, Target::Qubit { inverted: false, .. });
    let (fits, wanted) = match (gate.action, gate.name) {
        (_, "TICK" | "SHIFT_COORDS") => (false, "no targets"),
        (A::Detector, _) => (matches!(target, Target::Record(_)), "only rec[-k] targets"),
        (A::Observable, _) => (
            matches!(target, Target::Record(_) | Target::Pauli { .. }),
            "only rec[-k] targets and Paulis such as X0",
        ),
        (A::MeasureProduct | A::PhaseProduct | A::Correlated | A::ElseCorrelated, _) => (
            matches!(target, Target::Pauli { .. } | Target::Combiner),
            "only Paulis such as X0 or X0*Z1",
        ),
        (A::Pad, _) => (plain && target.qubit() < Some(2), "only the literals 0 and 1"),
        (
            A::Measure { .. } | A::MeasurePair(_) | A::HeraldedErase | A::HeraldedPauliChannel1,
            _,
        ) => (matches!(target, Target::Qubit { .. }), "only qubit numbers, with or without `!`"),
        _ if z_controls(gate).contains(&true) => (
            plain || matches!(target, Target::Record(_) | Target::Sweep(_)),
            "only plain qubit numbers, rec[-k] and sweep[k]",
        ),
        _ => (plain, "only plain qubit numbers"),
    };
    (!fits).then_some(wanted)
}

fn takes_pairs(gate: &Gate) -> bool {
    use Action as A;
    matches!(
        gate.action,
        A::Clifford2 { .. } | A::MeasurePair(_) | A::Depolarize2 | A::PauliChannel2
    ) || gate.name == "II_ERROR"
}

/// The sides of a pair on which a classical bit may stand.
fn z_controls(gate: &Gate) -> [bool; 2] {
    [matches!(gate.name, "CX" | "CY" | "CZ"), matches!(gate.name, "CZ" | "XCZ" | "YCZ")]
}

fn check_pairs(gate: &Gate, targets: &[Target]) -> Result<(), String> {
    let (pairs, []) = targets.as_chunks::<2>() else {
        return Err(format!("takes its targets in pairs, but has {}", targets.len()));
    };
    for (number, &[a, b]) in (1..).zip(pairs) {
        if a == b || (a.qubit().is_some() && a.qubit() == b.qubit()) {
            return Err(format!("needs two different targets in pair {number}"));
        }
        let [first, second] = z_controls(gate);
        if (a.qubit().is_none() && !first) || (b.qubit().is_none() && !second) {
            let side = if first { "first" } else { "second" };
            return Err(format!("cannot change a classical bit; put it {side} in pair {number}"));
        }
    }
    Ok(())
}
