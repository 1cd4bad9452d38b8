//! Real-time road segmentation that learns the road's colour as it drives.
//!
//! [`RoadModel`] turns frames into masks. [`pipeline::Node`] runs it between a [`source`] and any [`sink`]s.
//!
//! ```
//! use roadseg::frame::{FrameBuffer, GreyImage, Size};
//! use roadseg::{Estimate, Guidance, ModelSettings, RoadModel, State, scene::Scene};
//!
//! let (mut picture, mut labels) = (FrameBuffer::default(), GreyImage::default());
//! Scene::demo().render(0.0, Size::new(640, 360)?, &mut picture, &mut labels);
//!
//! let mut model = RoadModel::new(&ModelSettings::default())?;
//! let mut estimate = Estimate::default();
//! model.segment(&picture.frame(), &mut estimate)?;
//!
//! assert_eq!(estimate.state, State::Tracking);
//! assert_eq!(estimate.mask.at(320, 300), 255);
//! # Ok::<(), roadseg::Error>(())
//! ```

#![warn(missing_docs)]

#[cfg(feature = "opencv")]
pub mod calibrate;
#[cfg(feature = "program")]
#[doc(hidden)]
pub mod cli;
mod error;
pub mod frame;
pub mod geometry;
mod grid;
mod ground;
mod guided;
pub mod image_file;
pub mod label;
#[cfg(feature = "video")]
mod libav;
pub mod pipeline;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "program")]
mod review;
pub mod road;
pub mod ros;
pub mod scene;
pub mod settings;
pub mod simulation;
pub mod sink;
pub mod source;
mod switches;
mod text;
pub mod train;
mod vector;
#[cfg(feature = "program")]
mod web;
mod whole_file;

pub use error::{Error, Result};
pub use guided::GuidedModel;
pub use road::{Estimate, Guidance, ModelSettings, RoadModel, State};
pub use switches::LearningSwitches;
