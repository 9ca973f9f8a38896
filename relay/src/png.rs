//! Figures as PNG, which is what agents can view. The font is embedded, so no system library is used.

use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree, fontdb};
use sim_core::Failure;

/// Small figures are drawn at twice their size, and large ones at what keeps them to this many pixels.
const MAX_PIXELS: f32 = 8e6;

static FONTS: LazyLock<FontdbResolver> = LazyLock::new(|| FontdbResolver::new(fonts));

fn fonts() -> fontdb::Database {
    let mut fonts = fontdb::Database::new();
    fonts.load_font_source(fontdb::Source::Binary(Arc::new(dejavu::sans::regular())));
    fonts.set_serif_family("DejaVu Sans");
    fonts.set_sans_serif_family("DejaVu Sans");
    fonts.set_monospace_family("DejaVu Sans");
    fonts
}

pub fn render(svg: &str) -> Result<Vec<u8>, Failure> {
    let resolvers = Resolvers { font: &*FONTS, ..Resolvers::default() };
    let tree = Tree::from_str(svg, &Options::default(), &resolvers).map_err(Failure::internal)?;
    let (width, height) = (tree.size().width(), tree.size().height());
    let scale = (MAX_PIXELS / (width * height)).sqrt().min(2.0);
    let mut image = Pixmap::new((width * scale).ceil() as u32, (height * scale).ceil() as u32)
        .ok_or_else(|| Failure::internal("a figure has no area"))?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut image.as_mut());
    image.encode_png().map_err(Failure::internal)
}
