//! The layers of the workspace: no crate depends on one above it, and no files or modules import each other in a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// Each crate, and those of the workspace that it may depend on.
const LAYERS: [(&str, &[&str]); 7] = [
    ("myoform-kernels", &[]),
    ("myoform-core", &["myoform-kernels"]),
    ("myoform-tools", &["myoform-kernels", "myoform-core"]),
    ("myoform-formats", &["myoform-kernels", "myoform-core"]),
    ("myoform-ffi", &["myoform-kernels", "myoform-core", "myoform-tools", "myoform-formats"]),
    ("myoform-viewer", &["myoform-kernels", "myoform-core", "myoform-tools", "myoform-formats"]),
    (
        "myoform",
        &[
            "myoform-kernels",
            "myoform-core",
            "myoform-tools",
            "myoform-formats",
            "myoform-probe",
            "myoform-viewer",
        ],
    ),
];

/// The segments of a path. That of a module counts from the crate's root.
type Names = Vec<String>;
type Graph = BTreeMap<String, BTreeSet<String>>;

/// One file.
#[derive(Default)]
struct Module {
    items: BTreeSet<String>,
    /// What each `use` brings into scope.
    imports: BTreeMap<String, Names>,
    /// The modules whose every item is brought into scope.
    globs: Vec<Names>,
    /// Every path that it uses. Re-exporting a name is no use of it.
    paths: Vec<Names>,
}

impl Module {
    fn import(&mut self, tree: &UseTree, mut path: Names, is_reexport: bool) {
        let (name, alias) = match tree {
            UseTree::Path(tree) => {
                path.push(tree.ident.to_string());
                return self.import(&tree.tree, path, is_reexport);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(tree, path.clone(), is_reexport));
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(tree) => (tree.ident.to_string(), None),
            UseTree::Rename(tree) => (tree.ident.to_string(), Some(tree.rename.to_string())),
        };
        path.extend((name != "self").then_some(name));
        self.paths.extend((!is_reexport).then(|| path.clone()));
        self.imports.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Use(item) => {
                return self.import(&item.tree, Vec::new(), !matches!(item.vis, syn::Visibility::Inherited));
            }
            // Those with a body are unit tests, and the others are files of their own.
            Item::Mod(_) => return,
            Item::Const(item) => Some(&item.ident),
            Item::Enum(item) => Some(&item.ident),
            Item::Fn(item) => Some(&item.sig.ident),
            Item::Macro(item) => item.ident.as_ref(),
            Item::Static(item) => Some(&item.ident),
            Item::Struct(item) => Some(&item.ident),
            Item::Trait(item) => Some(&item.ident),
            Item::Type(item) => Some(&item.ident),
            _ => None,
        };
        self.items.extend(name.map(ToString::to_string));
        visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names: Names = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        // A single word in lower case may be a variable. If it is an import, its `use` has been counted.
        if names.len() > 1 || names[0].starts_with(char::is_uppercase) {
            self.paths.push(names);
        }
        visit::visit_path(self, path);
    }
}

struct Crate(BTreeMap<Names, Module>);

impl Crate {
    fn read(root: &Path) -> Self {
        let mut modules = BTreeMap::new();
        let mut pending = vec![(Names::new(), root.to_owned())];
        while let Some((name, file)) = pending.pop() {
            let syntax = syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap();
            for item in &syntax.items {
                if let Item::Mod(syn::ItemMod { ident, content: None, .. }) = item {
                    let child = [&name[..], &[ident.to_string()]].concat();
                    let stem = root.with_file_name(child.iter().collect::<PathBuf>());
                    pending.push((
                        child,
                        if stem.is_dir() { stem.join("mod.rs") } else { stem.with_extension("rs") },
                    ));
                }
            }
            let mut module = Module::default();
            module.visit_file(&syntax);
            modules.insert(name, module);
        }
        Self(modules)
    }

    /// The module that defines what `path` names in `from`, through any re-exports, if it is of this crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Names> {
        let (first, rest) = path.split_first()?;
        let (module, child) = (&self.0[from], [from, std::slice::from_ref(first)].concat());
        match first.as_str() {
            "crate" => self.resolve(&[], rest),
            "self" => self.resolve(from, rest),
            "super" => self.resolve(&from[..from.len() - 1], rest),
            _ if !rest.is_empty() && self.0.contains_key(&child) => self.resolve(&child, rest),
            _ if module.items.contains(first) => Some(from.into()),
            _ => match module.imports.get(first) {
                // As in `use clap::clap`, the import's own first segment is then another crate.
                Some(import) if import[0] == *first && !self.0.contains_key(&child) => None,
                Some(import) => self.resolve(from, &[import, rest].concat()),
                None => self.resolve_through_globs(from, first),
            },
        }
    }

    /// Only a glob of a child module, such as `self::child::*`, names anything in this crate.
    fn resolve_through_globs(&self, from: &[String], item: &str) -> Option<Names> {
        self.0[from].globs.iter().find_map(|glob| {
            assert!(!["crate", "super"].contains(&glob[0].as_str()), "{glob:?} hides what {from:?} uses");
            let child = [from, &glob[usize::from(glob[0] == "self")..]].concat();
            let is_defined = self.0.get(&child)?.items.contains(item);
            is_defined.then(|| child.clone()).or_else(|| self.resolve_through_globs(&child, item))
        })
    }

    /// Which modules use which, with each module's name cut to `depth` segments.
    fn graph(&self, depth: usize) -> Graph {
        let label = |name: &[String]| format!("::{}", name[..name.len().min(depth)].join("::"));
        let mut graph = Graph::new();
        for (name, module) in &self.0 {
            let used =
                module.paths.iter().filter_map(|path| self.resolve(name, path)).map(|other| label(&other));
            graph.entry(label(name)).or_default().extend(used.filter(|other| *other != label(name)));
        }
        graph
    }
}

/// The edges that lie on a cycle.
fn cycles(graph: &Graph) -> Vec<String> {
    let reaches = |from: &String, to: &String| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(node) = pending.pop() {
            pending.extend(graph[node].iter().filter(|&next| seen.insert(next)));
        }
        seen.contains(to)
    };
    let edges = graph.iter().flat_map(|(from, used)| used.iter().map(move |to| (from, to)));
    edges.filter(|(from, to)| reaches(to, from)).map(|(from, to)| format!("{from} uses {to}")).collect()
}

fn packages() -> Vec<serde_json::Value> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version", "1"])
        .output()
        .unwrap();
    serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["packages"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn no_crate_depends_on_one_above_it() {
    let packages = packages();
    for (name, allowed) in LAYERS {
        let package = packages.iter().find(|package| package["name"] == name).unwrap();
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        for dependency in
            dependencies.filter(|dependency| dependency["path"].is_string() && dependency["kind"] != "dev")
        {
            let used = dependency["name"].as_str().unwrap();
            assert!(allowed.contains(&used), "{name} depends on {used}");
        }
    }
}

#[test]
fn no_files_and_no_modules_form_a_cycle() {
    let mut found = Vec::new();
    for target in packages().iter().flat_map(|package| package["targets"].as_array().unwrap()) {
        let root = Path::new(target["src_path"].as_str().unwrap());
        if root.parent().unwrap().ends_with("src") {
            let modules = Crate::read(root);
            let edges: BTreeSet<_> =
                [1, usize::MAX].iter().flat_map(|&depth| cycles(&modules.graph(depth))).collect();
            found.extend(edges.iter().map(|edge| format!("{}: {edge}", target["name"].as_str().unwrap())));
        }
    }
    assert!(found.is_empty(), "these imports form cycles:\n{}", found.join("\n"));
}

#[test]
fn a_cycle_is_found_through_a_reexport_and_an_inline_path() {
    let folder = tempfile::tempdir().unwrap();
    let cycles_with = |b: &str| {
        let files =
            [("lib.rs", "mod a; mod b; pub use a::A;"), ("a.rs", "pub struct A(super::b::B);"), ("b.rs", b)];
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        cycles(&Crate::read(&folder.path().join("lib.rs")).graph(usize::MAX))
    };
    assert_eq!(cycles_with("pub struct B;"), [""; 0]);
    assert_eq!(cycles_with("use crate::A; pub struct B(Box<A>);"), ["::a uses ::b", "::b uses ::a"]);
}
