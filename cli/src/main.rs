//! The `myoform` command. Exits with 0 on success, 1 on bad input and 2 on bad usage.

mod commands;
mod edits;
mod face;
mod figure;
mod files;
mod goals;
mod input;
mod motion;
mod names;
mod options;
mod output;
mod progress;
mod rigging;
mod shortfalls;
mod takes;
mod tracker;
mod turns;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use commands::{bake, compile, demo, diff, doctor, eval, ik, info, render, simplex, transfer, view};

/// One character rig that evaluates the same everywhere.
#[derive(Parser)]
#[command(name = "myoform", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Let files name textures and other files in this folder too, not only in their own
    #[arg(long, global = true, value_name = "DIR", help_heading = "Files")]
    allow_folder: Vec<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Generate a figure, animate it through every stage, and write the frames
    Demo(demo::Args),
    /// Play, inspect and pose characters in the browser
    View(view::Args),
    /// Draw a clip as a video, a GIF or PNG frames, with no browser or GPU
    Render(render::Args),
    /// Write a clip, or motion capture put on a character, as GLB, BVH, Alembic or PC2
    Bake(Box<bake::Args>),
    /// Compare two skeletons: names, order, parents and bone lengths
    Diff(diff::Args),
    /// Describe what files hold
    Info(info::Args),
    /// Pose a character, and print or write the result
    Eval(Box<eval::Args>),
    /// Put a character, its sliders, its IK set-up and its takes into one rig file or GLB
    Compile(Box<compile::Args>),
    /// Carry shapes and skin weights to another head, to lashes or to clothes
    Transfer(transfer::Args),
    /// Bake shapes, correctives, DQS and mush down to linear skinning with a few more joints
    Decompose(commands::decompose::Args),
    /// List, edit, rename and remove a rig's clips
    #[command(subcommand)]
    Clip(commands::clip::Command),
    /// Add, list and remove levels of detail
    #[command(subcommand)]
    Level(commands::level::Command),
    /// Work with shape combinations
    #[command(subcommand)]
    Simplex(simplex::Command),
    /// Sculpt the mesh in a pose, and have it hold there
    #[command(subcommand)]
    Corrective(commands::corrective::Command),
    /// Have weights drive joints and named outputs, and set up twist joints
    #[command(subcommand)]
    Drivers(commands::drivers::Command),
    /// Set up and solve inverse kinematics
    #[command(subcommand)]
    Ik(ik::Command),
    /// Load an installed library as a host would, and check its answer
    Doctor(doctor::Args),
}

fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        output::error(&error);
        ExitCode::FAILURE
    })
}

fn run(Cli { command, allow_folder }: Cli) -> anyhow::Result<ExitCode> {
    files::allow(allow_folder)?;
    files::clean_up_when_interrupted()?;
    let outcome = match command {
        Command::Demo(args) => demo::run(&args),
        Command::View(args) => view::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Bake(args) => bake::run(&args),
        Command::Diff(args) => return diff::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Compile(args) => compile::run(&args),
        Command::Transfer(args) => transfer::run(&args),
        Command::Decompose(args) => commands::decompose::run(&args),
        Command::Clip(command) => commands::clip::run(&command),
        Command::Level(command) => commands::level::run(&command),
        Command::Simplex(command) => simplex::run(&command),
        Command::Corrective(command) => commands::corrective::run(&command),
        Command::Drivers(command) => commands::drivers::run(&command),
        Command::Ik(command) => ik::run(&command),
        Command::Doctor(args) => doctor::run(&args),
    };
    outcome.map(|()| ExitCode::SUCCESS)
}
