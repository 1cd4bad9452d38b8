//! Offline calibration: a camera from views of a chessboard.

mod board;
mod sheet;
mod solve;

use opencv::boxed_ref::BoxedRef;
use opencv::core::Mat;

pub use board::{Board, BoardView};
pub use sheet::draw_sheet;
pub use solve::{Calibration, LeftOut, calibrate};

use crate::Error;
use crate::frame::GreyImage;

fn as_mat(image: &GreyImage) -> opencv::Result<BoxedRef<'_, Mat>> {
    Mat::new_rows_cols_with_data(image.size().height() as i32, image.size().width() as i32, image.pixels())
}

impl From<opencv::Error> for Error {
    fn from(cause: opencv::Error) -> Self {
        Self::Picture(format!("OpenCV failed: {}", cause.message.trim().replace('\n', " ")))
    }
}
