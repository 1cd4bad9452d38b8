//! The review as one page, with no script and nothing to load.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use quick_xml::escape::escape;

use super::selection::{Kept, Moment};
use super::timeline::{Bin, Timeline};
use super::{Findings, Recording, Review};
use crate::Result;
use crate::frame::Stamp;
use crate::libav::JpegEncoder;
use crate::road::State;
use crate::sink::drawing::Painter;

/// How the page begins, by which `--overwrite` knows it.
pub(crate) const SIGNATURE: &str = "<!doctype html>\n<!-- roadseg review -->";
const PICTURE_SIDE: usize = 640;
const TIME_MARKS: u8 = 4;

fn clock(time_s: f64) -> String {
    Stamp::from_seconds(time_s + 1e-4).on_clock()
}

impl Timeline {
    /// From 0 to 100.
    fn percent(&self, time_s: f64) -> f64 {
        let from_s = self.bins[0].from_s;
        100.0 * (time_s - from_s) / (self.end_s - from_s).max(1e-3)
    }

    fn plot(&self, title: &str, most: f64, value: impl Fn(&Bin) -> Option<f64>) -> String {
        let point = |bin: &Bin| Some(format!("{:.2},{:.3} ", self.percent(bin.from_s), 1.0 - value(bin)? / most));
        let points: String = self.bins.iter().filter_map(point).collect();
        format!(
            "<h4>{title}</h4><svg class=plot viewBox='0 0 100 1' preserveAspectRatio=none><polyline points='{points}'/></svg>"
        )
    }

    fn html(&self, marks: &str) -> String {
        let mut html = format!("<div class=marks>{marks}</div><div class='states tracking'>");
        let mut bins_so_far = 0;
        for run in self.bins.chunk_by(|a, b| a.state == b.state) {
            bins_so_far += run.len();
            let (from, to) = (
                self.percent(run[0].from_s),
                self.bins.get(bins_so_far).map_or(100.0, |next| self.percent(next.from_s)),
            );
            if run[0].state != State::Tracking {
                html += &format!("<i class={} style='left:{from:.2}%;width:{:.2}%'></i>", run[0].state, to - from);
            }
        }
        html += "</div>";
        if let Some(most_m) =
            self.bins.iter().filter_map(|bin| bin.range_m).reduce(f64::max).map(|most_m| most_m.ceil().max(1.0))
        {
            html += &self.plot(&format!("Clear range, 0 to {most_m} m"), most_m, |bin| bin.range_m);
        }
        html += &self.plot("Confidence, 0 to 100%", 1.0, |bin| Some(bin.confidence.into()));
        let time =
            |mark| self.bins[0].from_s + (self.end_s - self.bins[0].from_s) * f64::from(mark) / f64::from(TIME_MARKS);
        let times: String = (0..=TIME_MARKS).map(|mark| format!("<span>{}</span>", clock(time(mark)))).collect();
        html + &format!("<div class=times>{times}</div>")
    }
}

impl Findings {
    fn recording_html(&self, place: usize) -> String {
        let Recording { name, states, timeline, fault } = &self.recordings[place];
        let mut html = format!("<section><h3>{}</h3>", escape(name));
        for note in fault.as_deref().into_iter().chain(states.advice()) {
            html += &format!("<p class=note>{}</p>", escape(note));
        }
        if !timeline.bins.is_empty() {
            let moments = (1..).zip(&self.moments.over).filter(|(_, moment)| moment.worst.recording == place);
            let mark = |(rank, moment): (u8, &Moment)| {
                format!(
                    "<a href='#moment-{rank}' style='left:{:.2}%'>{rank}</a>",
                    timeline.percent(moment.worst.time_s)
                )
            };
            html += &format!(
                "<p>Frames: <i class=tracking></i> {} tracking, <i class=blocked></i> {} blocked, <i class=blind></i> {} blind. Stops: {}.</p>{}",
                states.tracking,
                states.blocked,
                states.blind(),
                states.stops,
                timeline.html(&moments.map(mark).collect::<String>())
            );
        }
        html + "</section>"
    }

    fn moment_html(&self, rank: u8, Moment { worst, span_s }: &Moment) -> Result<String> {
        let Kept { recording, time_s, trouble, publication } = worst;
        let size = publication.status.raster().display_size().within(PICTURE_SIDE);
        let jpeg = JpegEncoder::default().encode(Painter::default().paint(publication, size)?, size)?;
        let image =
            Some(&publication.origin.name).filter(|name| !name.is_empty()).map(|name| format!(" ({})", name.display()));
        Ok(format!(
            "<figure id=moment-{rank} data-time-s={time_s:.3}><img alt='' src='data:image/jpeg;base64,{}'>\
             <figcaption><b>{rank}. At {}, {}</b>Frame {}{} of {}. It lasts {:.1} s; to see it, give <code>--start {:.0}</code>.</figcaption></figure>",
            BASE64_STANDARD.encode(jpeg),
            clock(*time_s),
            escape(trouble.reason),
            publication.origin.number,
            escape(image.unwrap_or_default()),
            escape(&self.recordings[*recording].name),
            span_s[1] - span_s[0],
            (span_s[0] - 2.0).floor().max(0.0),
        ))
    }
}

impl Review {
    /// `drafts` names the folder beside the page that holds them, if there are any.
    pub fn page(&self, drafts: Option<&str>) -> Result<String> {
        let findings = self.findings();
        let recordings: String = (0..findings.recordings.len()).map(|place| findings.recording_html(place)).collect();
        let moments = (1..).zip(&findings.moments.over).map(|(rank, moment)| findings.moment_html(rank, moment));
        let teaching = drafts.map(escape).map(|folder| {
            format!(
                "<h2>Teach it</h2><p>The folder <code>{folder}</code> beside this page has frames that are doubtful and unlike \
                 each other, each with the road as it was found. Correct them with <code>labelme {folder}</code>, and then run \
                 <code>roadseg fit {folder} --out mine.toml</code>. A draft that you leave is taken for the truth.</p>"
            )
        });
        Ok(format!(
            "{SIGNATURE}\n{}<h2>Time line</h2>{recordings}<h2>The worst moments</h2><div class=moments>{}</div>{}\n",
            include_str!("head.html"),
            moments.collect::<Result<String>>()?,
            teaching.unwrap_or_default()
        ))
    }
}
