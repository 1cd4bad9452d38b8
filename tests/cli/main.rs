//! The real program, run as a user would. The tests make their own media with the `ffmpeg` program.

mod adapting;
mod bad_input;
mod batch;
mod calibration;
mod commands;
mod images;
mod live;
mod outputs;
mod overwriting;
mod readers;
mod realtime;
mod recording;
mod reviewing;
mod sources;
mod support;
mod videos;
