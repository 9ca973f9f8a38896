//! The least-squares parabola through values at the scales 1, 2, 3, …

use crate::Estimate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::array;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Extrapolation {
    #[default]
    Richardson,
    Polynomial,
}

impl Extrapolation {
    /// For each scale, the weight of its value in each coefficient: the columns of (XᵀX)⁻¹Xᵀ.
    pub(super) fn weights(self) -> &'static [[f64; 3]] {
        match self {
            Self::Richardson => &[[3.0, -2.5, 0.5], [-3.0, 4.0, -1.0], [1.0, -1.5, 0.5]],
            Self::Polynomial => &[
                [1.8, -74.0 / 70.0, 2.0 / 14.0],
                [0.0, 23.0 / 70.0, -1.0 / 14.0],
                [-0.8, 60.0 / 70.0, -2.0 / 14.0],
                [-0.6, 37.0 / 70.0, -1.0 / 14.0],
                [0.6, -46.0 / 70.0, 2.0 / 14.0],
            ],
        }
    }

    pub fn largest_factor(self) -> u32 {
        self.weights().len() as u32
    }

    pub fn factors(self) -> Vec<u32> {
        (1..=self.largest_factor()).collect()
    }

    /// `values` are independent, one for each factor.
    pub fn fit(self, values: &[Estimate]) -> Parabola {
        let points = || self.weights().iter().zip(values);
        let covariance = |i, j| {
            points().map(|(w, y): (&[f64; 3], _)| w[i] * w[j] * y.stderr * y.stderr).sum::<f64>()
        };
        Parabola {
            coefficients: array::from_fn(|i| points().map(|(w, y)| w[i] * y.value).sum()),
            covariance: array::from_fn(|i| array::from_fn(|j| covariance(i, j))),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Parabola {
    /// Of 1, λ and λ².
    pub coefficients: [f64; 3],
    /// Of the coefficients, from sampling alone. All 0 when the values are exact.
    pub covariance: [[f64; 3]; 3],
}

impl Parabola {
    /// The curve and its band at a noise scale.
    pub fn at(&self, scale: f64) -> Estimate {
        let dot = |[a, b, c]: [f64; 3]| a + scale * (b + scale * c);
        let variance = dot(self.covariance.map(dot));
        Estimate { value: dot(self.coefficients), stderr: variance.max(0.0).sqrt() }
    }
}
