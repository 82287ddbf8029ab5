//! `cache`: shows the kernel cache, or empties it.

use std::io;

use serde_json::json;

use super::Context;
use crate::base::{Code, Error};
use crate::catalog::Variable;
use crate::tool::console::{print, print_line, text};
use crate::tool::store::cache::Cache;

pub(super) fn show(context: &Context) -> Result<(), Error> {
    let cache = find(context)?;
    let tally = cache.as_ref().map(Cache::tally).unwrap_or_default();
    let size = cache.as_ref().map_or(0, Cache::size);
    if context.wants_json {
        let report = json!({
            "folder": cache.as_ref().map(|cache| cache.folder.to_string_lossy()),
            "bytes": size,
            "limit": cache.as_ref().map(|cache| cache.limit),
            "hits": tally.hits,
            "misses": tally.misses,
        });
        return print(&format!("{report:#}\n"));
    }
    let Some(cache) = cache else { return say_that_it_is_off() };
    print_line(&format!("Folder  {}", text::shown(&cache.folder)))?;
    print_line(&format!("Size    {} of at most {}", megabytes(size), megabytes(cache.limit)))?;
    print_line(&format!("Hits    {}", tally.hits))?;
    print_line(&format!("Misses  {}", tally.misses))
}

pub(super) fn clear(context: &Context) -> Result<(), Error> {
    let Some(cache) = find(context)? else { return say_that_it_is_off() };
    let size = cache.size();
    cache.clear().map_err(|error| match error.kind() {
        io::ErrorKind::WouldBlock => Error::new(
            Code::Io,
            "the kernels are removed, but a suspended build holds their counts".to_owned(),
            "resume or end that build, and clear again",
        ),
        _ => Error::io("clear", &cache.folder, &error),
    })?;
    print_line(&format!("Removed {} from {}", megabytes(size), text::shown(&cache.folder)))
}

fn find(context: &Context) -> Result<Option<Cache>, Error> {
    let mut machine = context.machine.clone();
    if let Some(folder) = Cache::named_from_here(&machine) {
        machine.set_variable(&Variable::Cache.to_string(), Some(&folder));
    }
    match Cache::of(&machine) {
        None if !Cache::is_off(&machine) => Err(Error::bad_request(
            "there is no home folder to keep a cache in".to_owned(),
            &format!("name a folder in {}", Variable::Cache),
        )),
        cache => Ok(cache),
    }
}

fn say_that_it_is_off() -> Result<(), Error> {
    print_line(&format!("{} has turned the cache off.", Variable::Cache))
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
