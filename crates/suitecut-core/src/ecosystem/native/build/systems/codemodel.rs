//! What a target of a CMake build depends on, from CMake's file API.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::ecosystem::native::build::dir::BuildDir;
use crate::text::text_of;
use crate::{Error, InFile, Result};

const API: &str = ".cmake/api/v1";

/// From now on, configuring describes the targets. `false` if it has done so before.
pub(super) fn ask(build: &Path) -> Result<bool> {
    let folder = build.join(API).join("query/client-suitecut");
    let query = folder.join("codemodel-v2");
    let is_new = !query.exists();
    fs::create_dir_all(&folder).and_then(|()| if is_new { fs::write(&query, "") } else { Ok(()) }).in_file(&query)?;
    Ok(is_new)
}

/// The targets that must be built before this one. None if the build lacks it, as one of an older commit may.
pub(super) fn dependencies(dir: &BuildDir, target: &str) -> Result<Vec<String>> {
    let replies = dir.folder.join(API).join("reply");
    let read = |name: &Value| {
        serde_json::from_str::<Value>(&text_of(replies.join(name.as_str().unwrap_or_default()))).unwrap_or_default()
    };
    let names =
        fs::read_dir(&replies).into_iter().flatten().flatten().filter_map(|it| it.file_name().into_string().ok());
    let index = read(&names.filter(|name| name.starts_with("index-")).max().into());
    let model = read(&index["reply"]["client-suitecut"]["codemodel-v2"]["jsonFile"]);
    let Some(targets) = model["configurations"][0]["targets"].as_array() else {
        return Err(Error::new(format!("CMake does not tell what the target `{target}` needs"))
            .in_file(&dir.folder)
            .cure("Configure this build again, or remove `target` under [runner]."));
    };
    let described = targets.iter().find(|it| it["name"] == target).map(|it| read(&it["jsonFile"])).unwrap_or_default();
    let needed = described["dependencies"].as_array().into_iter().flatten();
    let name = |needed: &Value| targets.iter().find(|it| it["id"] == needed["id"])?["name"].as_str().map(String::from);
    Ok(needed.filter_map(name).collect())
}
