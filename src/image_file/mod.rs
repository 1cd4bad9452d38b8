//! Images as files: finding them, putting them in order, decoding and encoding.

mod folder;
mod jpeg;
mod order;
mod png;
mod still;

#[cfg(feature = "program")]
pub(crate) use folder::holds_one_image;
pub(crate) use folder::is_image;
pub use folder::list_images;
pub(crate) use order::sort_naturally;
pub(crate) use png::encode_png;
#[cfg(feature = "ros2")]
pub(crate) use still::decode_image;
pub use still::read_image;
pub(crate) use still::{open_image, read_image_file};
#[cfg(feature = "video")]
pub(crate) use {
    folder::refuse_heic,
    jpeg::{JPEG_MAGIC, Jpeg, find_jpeg_end, jpeg_size, without_padding},
};
