//! OpenQASM 3's classical features, against answers worked out from the language's rules.

use ketlab_circuit::read;

use crate::corpus::round_trip_fault;
use crate::reference::{Distribution, distance, distribution};

/// Each program leaves this key in `c`, where `n` is 3.
pub const CASES: &[(&str, &str)] = &[
    ("uint[2] u = n; u += 2; c = u;", "0001"),
    ("int[3] i = n + 2; c[0] = i == -3; c[1] = i[2];", "0011"),
    ("angle[4] a = n * pi / 2; a += a; c = bit[4](a);", "1000"),
    ("angle[4] a = pi / 2; a <<= n - 2; rx(a) q[0]; c = measure q;", "0001"),
    ("c = n; c = rotl(c, n) ^ ~(c << 3);", "1110"),
    ("c = n; c[0:3] = c[3:-1:0];", "1100"),
    ("uint[4] u = 0; u[n] = 1; u[0:1] = \"01\"; c = u + popcount(u);", "1011"),
    ("array[int, 2, 2] a = {{1, 2}, {3, 4}}; a[n - 2, 0] += 4; c = a[1][0] + sizeof(a);", "1001"),
    ("x q[n]; cx q[n], q[n - 5]; c = measure q;", "1100"),
    ("for int i in [1:n] { if (i == 2) continue; x q[i]; } c = measure q;", "1010"),
    ("int s = 0; for int i in [0:5] { if (i == n) break; s += 2; } c = s;", "0110"),
    ("int s = 0; for int i in {1, 3, 4} { if (i == n) continue; s += i; } c = s;", "0101"),
    ("int s = 0; while (s < n * 2) s += 4; c = s;", "1000"),
    (
        "def f(int k) -> int { for int i in [0:9] { while (i == k) { return 2 * i; } } return 1; } c = f(n);",
        "0110",
    ),
    (
        "def f(mutable array[int, #dim = 1] a) { a[0] += 5; } array[int, 1] a; if (n == 3) f(a); c = a[0];",
        "0101",
    ),
    (
        "def f(qubit a) -> bool { x a; return true; } if (n == 3 || f(q[0])) x q[1]; c = measure q;",
        "0010",
    ),
    (
        "switch (n) { case 0 {} case 1 {} case 2 {} case 4 {} case 3, 5 { c = 9; } default { c = 1; } }",
        "1001",
    ),
    ("c = n; int s = 0; for bit b in c { s = 2 * s + b; } c = s;", "1100"),
    ("c[0] = 1; if (n == 3) end; c[1] = 1;", "0001"),
    ("box { inv @ ry(n * pi / 6) q[0]; h q[0]; } c = measure q;", "0001"),
    (
        "{ bit[200] w; w[199] = n == 3; c[0] = w == 0; c[1] = w == 0x80000000000000000000000000000000000000000000000000; }",
        "0010",
    ),
];

#[test]
fn known_and_measured_values_give_the_same_answers() {
    for (body, key) in CASES {
        for n in ["3", "int(m) + 2"] {
            let source = format!(
                "qubit[4] q; qubit r; bit[4] c; bit m; x r; m = measure r; int n = {n};\n{body}"
            );
            let circuit = read(&source).expect(&source).circuit;
            let (found, expected) =
                (distribution(&circuit), Distribution::from([(format!("1{key}"), 1.0)]));
            assert!(distance(&found, &expected) < 1e-9, "{source}\n{found:?}");
            assert_eq!(round_trip_fault(&circuit, &expected), None, "{source}");
        }
    }
}
