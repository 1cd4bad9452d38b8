//! Images as files: finding them, putting them in order, decoding and encoding.

mod folder;
mod jpeg;
mod order;
mod png;
mod still;

pub use folder::list_images;
#[cfg(feature = "program")]
pub(crate) use folder::{holds_one_image, is_image};
pub(crate) use png::encode_png;
pub use still::read_image;
pub(crate) use still::{open_image, read_image_file};
#[cfg(feature = "video")]
pub(crate) use {
    folder::refuse_heic,
    jpeg::{JPEG_MAGIC, Jpeg, find_jpeg_end, without_padding},
};
#[cfg(feature = "ros2")]
pub(crate) use {order::sort_naturally, still::decode_image};
