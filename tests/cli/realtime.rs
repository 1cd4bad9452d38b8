//! `--realtime` with a recording that no computer can read at its pace.

use crate::support::Folder;

#[test]
fn a_recording_that_is_too_fast_to_read_is_skipped_through_and_counted() {
    let folder = Folder::with_drive(1);
    std::fs::create_dir(folder.path("many")).unwrap();
    for frame in 0..20_000 {
        std::fs::hard_link(folder.path("drive/frames/f0.png"), folder.path(&format!("many/{frame}.png"))).unwrap();
    }
    folder.ffmpeg("-f lavfi -i testsrc=s=1280x720:r=10000:d=0.002 -pix_fmt yuv420p -preset superfast group.mp4");
    folder.ffmpeg("-stream_loop 999 -i group.mp4 -c copy fast.mp4");
    for source in ["demo --frames 20000", "many", "fast.mp4"] {
        let outputs = "--summary summary --report report --overwrite";
        folder.roadseg(&format!("run {source} --realtime --fps 10000 {outputs}")).expect(0);
        let [frames, dropped] = ["frames", "dropped"].map(|key| folder.report("summary")[0][key].as_u64().unwrap());
        assert_eq!(frames + dropped, 20_000, "{source}");
        let numbers: Vec<_> = folder.report("report").iter().filter_map(|line| line["frame"].as_u64()).collect();
        let longest_step = numbers.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
        assert!(longest_step >= 1000, "{source}: {longest_step} frames are less than the lag that is allowed");
    }
}
