//! Where a figure's colours come from, and how much room it has.

/// Where a figure's colours come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    /// The page's CSS variables, so that a figure follows the page from light to dark.
    Page,
    /// Literal sRGB colours on a white background, in `DejaVu Sans`: for picture files.
    Light,
}

/// A theme and the width, in pixels, that a figure lays itself out in. A bare [`Theme`] stands for the widest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Canvas {
    pub(crate) theme: Theme,
    pub(crate) width: f64,
}

const NARROWEST: f64 = 280.0;
const WIDEST: f64 = 760.0;

/// The role of a colour.
#[derive(Clone, Copy)]
pub(crate) enum Ink {
    Page,
    Panel,
    Text,
    Muted,
    Rule,
    Accent,
    AccentWash,
    Contrast,
    Green,
    Pink,
}

impl Theme {
    /// For a figure that has `width` pixels to fill.
    pub fn within(self, width: f64) -> Canvas {
        Canvas { theme: self, width: width.clamp(NARROWEST, WIDEST) }
    }

    pub(crate) fn colour(self, ink: Ink) -> &'static str {
        let (variable, literal) = match ink {
            Ink::Page => ("var(--page)", "#FFFFFF"),
            Ink::Panel => ("var(--panel)", "#F5F6F8"),
            Ink::Text => ("var(--text)", "#1B1F24"),
            Ink::Muted => ("var(--muted)", "#57606A"),
            Ink::Rule => ("var(--rule)", "#D0D7DE"),
            Ink::Accent => ("var(--accent)", "#0072B2"),
            Ink::AccentWash => ("var(--accent-wash)", "#E3F0F8"),
            Ink::Contrast => ("var(--contrast)", "#D55E00"),
            // These two stand out from a light page and a dark one alike.
            Ink::Green => return "#009E73",
            Ink::Pink => return "#CC79A7",
        };
        match self {
            Self::Page => variable,
            Self::Light => literal,
        }
    }
}

impl From<Theme> for Canvas {
    fn from(theme: Theme) -> Self {
        theme.within(WIDEST)
    }
}
