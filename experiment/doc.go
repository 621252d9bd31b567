// Package experiment reruns the experiments of the two papers, and holds their printed values to set the results beside.
//
// The papers' photographs and videos are not available. An experiment on real data therefore runs on stand-ins (see
// package task), and only the ordering of its results can be compared with the print.
package experiment
