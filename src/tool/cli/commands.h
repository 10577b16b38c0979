// Each takes the arguments from its own name on, and returns the exit status.
#pragma once

int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_why(int argc, char **argv);
int command_query(int argc, char **argv);
int command_view(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_annotate(int argc, char **argv);
int command_merge(int argc, char **argv);
int command_cut(int argc, char **argv);
int command_export(int argc, char **argv);
int command_import(int argc, char **argv);
int command_symbolize(int argc, char **argv);
int command_doctor(int argc, char **argv);
