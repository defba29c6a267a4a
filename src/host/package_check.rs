//! Confirms that an extracted tree is the package that was pinned, for the platform it was pinned for.

use serde::Deserialize;

use super::Error;
use super::pin::Target;
use crate::Result;
use crate::archive::Tree;
use crate::disk::Dir;
use crate::platform::Platform;

const PACKAGE_JSON: &str = "package.json";
const PACKAGE_JSON_LIMIT: u64 = 1 << 20;

#[derive(Deserialize)]
struct PackageJson {
    name: String,
    version: String,
}

pub fn check(target: &Target, folder: &Dir, tree: &Tree) -> Result<()> {
    let (package, payload) = (&target.package, &target.payload);
    let refuse = |problem: String| {
        Err(Error::WrongPackage { package: format!("{}@{}", package.name, package.version), problem }.into())
    };
    match tree.files.get(PACKAGE_JSON) {
        None => return refuse(format!("it has no {PACKAGE_JSON}")),
        Some(file) if file.size > PACKAGE_JSON_LIMIT => {
            return refuse(format!("its {PACKAGE_JSON} is over the limit of {PACKAGE_JSON_LIMIT} bytes"));
        }
        Some(_) => {}
    }
    let bytes = folder.read(PACKAGE_JSON, PACKAGE_JSON_LIMIT)?;
    match serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)) {
        Ok(PackageJson { name, version }) if name == package.name && version == package.version => {}
        Ok(PackageJson { name, version }) => {
            return refuse(format!("its {PACKAGE_JSON} says {name}@{version}"));
        }
        Err(cause) => return refuse(format!("its {PACKAGE_JSON} is not valid: {cause}")),
    }
    let entry_point = &payload.entry_point;
    if !tree.files.contains_key(entry_point) {
        return refuse(format!("it has no entry point `{entry_point}`"));
    }
    if target.is_native
        && !Platform::of_executable(&folder.open_below(entry_point)?)?.contains(&payload.platform)
    {
        return refuse(format!(
            "its entry point `{entry_point}` is not an executable for {}",
            payload.platform
        ));
    }
    Ok(())
}
