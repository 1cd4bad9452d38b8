//! Masks and maps as PNG.

/// Writes rows of `width` bytes as grey, or as places in a palette of RGBA colours.
pub(crate) fn encode_png(pixels: &[u8], width: usize, palette: Option<&[[u8; 4]]>, encoded: &mut Vec<u8>) {
    encoded.clear();
    let mut encoder = png::Encoder::new(encoded, width as u32, (pixels.len() / width) as u32);
    encoder.set_compression(png::Compression::Fastest);
    if let Some(palette) = palette {
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette.iter().flat_map(|colour| &colour[..3]).copied().collect::<Vec<_>>());
        encoder.set_trns(palette.iter().map(|colour| colour[3]).collect::<Vec<_>>());
    }
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels).and(writer.finish()));
    written.expect("whole rows are written to memory");
}
