//! The limit on memory that a container, or a service manager, sets through control groups.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

/// This process's limit when it first asked, or `usize::MAX`.
pub fn memory_limit() -> usize {
    static LIMIT: LazyLock<usize> =
        LazyLock::new(|| limit_under(Path::new("/")).unwrap_or(usize::MAX));
    *LIMIT
}

/// The tightest limit of the process's group and the groups around it.
///
/// A container may see its own group mounted at the top, while the process still has the group's
/// full name. The folders on the way up are then missing, and the top one has the limit.
fn limit_under(root: &Path) -> Option<usize> {
    let groups = read(&root.join("proc/self/cgroup"))?;
    // A line is `NUMBER:CONTROLLERS:/GROUP`. Version 2 has whichever controllers no line names.
    let group_of = |controller| {
        groups.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
            controllers.split(',').any(|each| each == controller).then_some(Path::new(group))
        })
    };
    let (mount, group, file) = match group_of("memory") {
        Some(group) => ("sys/fs/cgroup/memory", group, "memory.limit_in_bytes"),
        None => ("sys/fs/cgroup", group_of("")?, "memory.max"),
    };
    let limits = group
        .ancestors()
        .filter_map(|group| read(&root.join(mount).join(group).join(file))?.trim().parse().ok());
    limits.min()
}

/// These files claim to be empty, so `fs::read_to_string` would ask their size and then read them
/// in small steps, which shows in a program's start-up.
fn read(path: &Path) -> Option<String> {
    let mut text = String::with_capacity(4096);
    File::open(path).ok()?.take(u64::MAX).read_to_string(&mut text).ok()?;
    Some(text)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The limit of a process in `groups`, with these files under `/sys/fs/cgroup`.
    fn limit(groups: &str, files: &[(&str, &str)]) -> Option<usize> {
        let root = tempfile::tempdir().unwrap();
        let files = files.iter().map(|&(name, text)| (format!("sys/fs/cgroup/{name}"), text));
        for (name, text) in files.chain([("proc/self/cgroup".into(), groups)]) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        limit_under(root.path())
    }

    #[test]
    fn the_tightest_limit_on_the_way_up_counts() {
        let files = [
            ("a/memory.max", "2000"),
            ("a/b/memory.max", "max"),
            ("a/b/c:d/memory.max", "1000"),
            ("a/b/loose/memory.max", "3000"),
        ];
        assert_eq!(limit("0::/a/b/c:d", &files), Some(1000));
        assert_eq!(limit("0::/a/b/loose", &files), Some(2000));
        assert_eq!(limit("0::/elsewhere", &files), None);
    }

    #[test]
    fn a_container_finds_its_limit_at_the_top() {
        assert_eq!(limit("0::/", &[("memory.max", "1000")]), Some(1000));
        let files = [("memory/memory.limit_in_bytes", "1000")];
        assert_eq!(limit("4:memory:/docker/1f", &files), Some(1000));
    }

    #[test]
    fn version_1_counts_if_it_has_the_controller() {
        let files = [
            ("memory/a/memory.limit_in_bytes", "1000"),
            ("memory/a/b/memory.limit_in_bytes", "9223372036854771712"),
            ("c/memory.max", "2000"),
        ];
        assert_eq!(limit("5:cpu:/\n4:blkio,memory:/a/b\n0::/c", &files), Some(1000));
        assert_eq!(limit("5:cpu:/a/b\n0::/c", &files), Some(2000));
    }

    #[test]
    fn there_may_be_no_limit() {
        assert_eq!(limit("0::/", &[("memory.max", "max")]), None);
        assert_eq!(limit("", &[]), None);
        assert_eq!(limit_under(tempfile::tempdir().unwrap().path()), None);
    }
}
