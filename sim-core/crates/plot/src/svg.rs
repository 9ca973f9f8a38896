//! The one SVG writer. All text and every attribute value passes through [`Escaped`], so none can become markup.

use std::fmt::{self, Display, Write};

use crate::theme::{Ink, Theme};

/// The spacing and the sizes of type that the charts share.
pub(crate) const MARGIN: f64 = 8.0;
pub(crate) const TEXT_SIZE: f64 = 12.0;
pub(crate) const SMALL_SIZE: f64 = 11.0;

/// Pixels from the top left corner.
pub(crate) type Point = (f64, f64);

/// Which part of a text sits at its point.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

/// A figure being drawn.
pub(crate) struct Svg {
    pub theme: Theme,
    out: String,
}

impl Svg {
    /// `name` is what a screen reader calls the figure.
    pub fn new(theme: Theme, (width, height): Point, name: &str) -> Self {
        let (width, height) = (width.ceil(), height.ceil());
        let mut svg = Self { theme, out: String::new() };
        let mut root = svg.element("svg");
        root.set("xmlns", "http://www.w3.org/2000/svg")
            .number("width", width)
            .number("height", height);
        root.set("viewBox", format_args!("0 0 {width} {height}"))
            .set("role", "img")
            .set("aria-label", name);
        if theme == Theme::Light {
            root.set("font-family", "DejaVu Sans, sans-serif");
        }
        root.set("fill", "none");
        root.open();
        if theme == Theme::Light {
            svg.rect((0.0, 0.0), (width, height)).fill(Ink::Page);
        }
        svg
    }

    pub fn finish(self) -> String {
        self.out + "</svg>"
    }

    /// One mark: whatever `draw` adds, with `readout` shown on hover.
    pub fn mark(&mut self, readout: &str, draw: impl FnOnce(&mut Self)) {
        self.element("g").open();
        self.element("title").content = Some(readout);
        draw(self);
        self.out += "</g>";
    }

    pub fn line(&mut self, from: Point, to: Point) -> Element<'_> {
        let mut line = self.element("line");
        line.number("x1", from.0).number("y1", from.1).number("x2", to.0).number("y2", to.1);
        line
    }

    pub fn rect(&mut self, corner: Point, size: Point) -> Element<'_> {
        let mut rect = self.element("rect");
        rect.number("x", corner.0)
            .number("y", corner.1)
            .number("width", size.0)
            .number("height", size.1);
        rect
    }

    pub fn circle(&mut self, centre: Point, radius: f64) -> Element<'_> {
        let mut circle = self.element("circle");
        circle.number("cx", centre.0).number("cy", centre.1).number("r", radius);
        circle
    }

    pub fn polyline(&mut self, points: impl IntoIterator<Item = Point>) -> Element<'_> {
        let points: Vec<String> =
            points.into_iter().map(|(x, y)| format!("{x:.2},{y:.2}")).collect();
        let mut polyline = self.element("polyline");
        polyline.set("points", points.join(" "));
        polyline
    }

    /// Text whose digits and capitals are centred on the height of `at`.
    pub fn text<'a>(
        &'a mut self,
        at: Point,
        anchor: Anchor,
        size: f64,
        content: &'a str,
    ) -> Element<'a> {
        let mut text = self.element("text");
        text.number("x", at.0).number("y", at.1 + 0.36 * size).number("font-size", size);
        match anchor {
            Anchor::Start => &mut text,
            Anchor::Middle => text.set("text-anchor", "middle"),
            Anchor::End => text.set("text-anchor", "end"),
        };
        text.content = Some(content);
        text
    }

    fn element(&mut self, name: &'static str) -> Element<'_> {
        self.out.extend(["<", name]);
        Element { svg: self, name, content: None, stays_open: false }
    }

    fn write(&mut self, text: fmt::Arguments) {
        self.out.write_fmt(text).expect("a String takes any text");
    }
}

/// An element that takes attributes until it is dropped.
pub(crate) struct Element<'a> {
    svg: &'a mut Svg,
    name: &'static str,
    content: Option<&'a str>,
    stays_open: bool,
}

impl Element<'_> {
    pub fn set(&mut self, name: &'static str, value: impl Display) -> &mut Self {
        self.svg.write(format_args!(" {name}=\"{}\"", Escaped(&value.to_string())));
        self
    }

    pub fn number(&mut self, name: &'static str, value: f64) -> &mut Self {
        self.set(name, (value * 100.0).round() / 100.0)
    }

    pub fn fill(&mut self, ink: Ink) -> &mut Self {
        self.set("fill", self.svg.theme.colour(ink))
    }

    pub fn stroke(&mut self, ink: Ink, width: f64) -> &mut Self {
        self.set("stroke", self.svg.theme.colour(ink)).number("stroke-width", width)
    }

    pub fn dashed(&mut self) -> &mut Self {
        self.set("stroke-dasharray", "4 3")
    }

    /// Rings text with the page's colour, so that it can be read over lines.
    pub fn halo(&mut self) -> &mut Self {
        self.stroke(Ink::Page, 3.0).set("paint-order", "stroke").set("stroke-linejoin", "round")
    }

    fn open(mut self) {
        self.stays_open = true;
    }
}

impl Drop for Element<'_> {
    fn drop(&mut self) {
        match self.content {
            Some(content) => self.svg.write(format_args!(">{}</{}>", Escaped(content), self.name)),
            None => self.svg.out += if self.stays_open { ">" } else { "/>" },
        }
    }
}

/// Text made safe for XML content and double-quoted attributes.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            // XML has no way to write these.
            '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(c),
        })
    }
}
