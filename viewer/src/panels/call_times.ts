import { type Column, countColumn, durationColumn } from "../widgets/columns";

/** What the reports give of library calls and of the GPU's zones alike. */
export type Times = Record<
  "total_ns" | "count" | "mean_ns" | "median_ns" | "p99_ns" | "max_ns",
  number
>;

export const TIME_COLUMNS: Column<Times>[] = [
  durationColumn("Total", "total_ns"),
  countColumn("Count", "count"),
  durationColumn("Mean", "mean_ns"),
  durationColumn("Median", "median_ns"),
  durationColumn("p99", "p99_ns"),
];
