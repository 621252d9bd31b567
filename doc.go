// Package lento runs the jobs of Slow Feature Analysis (SFA) and Supervised Quadratic Feature Analysis (SQFA): it opens
// files, chooses a backend, fits, applies and scores models. The command lento only calls these functions, so a program
// gets the same defaults, numbers, warnings and files.
//
// Most programs need only these names:
//
//   - [Files], [Matrices] and [Labelled] name the [Data].
//   - [Fit] takes a [Method] and gives a [Model]. The methods are [SFA], [HSFA], [SQFA] and [Monitor].
//   - [Load] reads a model of any kind.
//   - [Transform], [Predict], [Evaluate] and [Report] apply a model. [Calibrate] and [RunMonitor] serve a monitor.
//   - [Compare] scores SQFA beside other methods.
//   - [GatherStatistics] and [FitStatistics] fit from shares of the data.
//
// # Rules for every job
//
// A job takes a context first and [Settings] last. The zero value of every options struct is the command line's default.
// Where a job takes the options of a lower package, it sets their Backend, Extra and Progress from the Settings.
//
// A result encodes to the JSON that the command prints with --json, and embeds an [Outcome] with the job's warnings.
// A job never prints or exits. Its output files appear whole or not at all, and never replace one of its inputs.
// A model or statistics file replaces no file of data.
//
// An error that concerns options wraps an [option.Error], which names them.
package lento
