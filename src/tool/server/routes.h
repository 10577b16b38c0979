// The routes under api/. Each writes the members of one JSON object, or fails the request. Several
// run at once, so a route keeps state only in its request and in the reader that it is lent.
#pragma once

#include "server/request.h"

// Fills in the request's answer, or its failure.
void routes_answer(struct request *request, struct readers *readers, const char *name);
enum reader_kind routes_reader_of(const char *name);

void route_trace(struct request *request);
void route_tracks(struct request *request);
void route_plots(struct request *request);
void route_cells(struct request *request);
void route_box(struct request *request);
void route_neighbour(struct request *request);
void route_zones(struct request *request);
void route_zone(struct request *request);
void route_search(struct request *request);
void route_explain(struct request *request);
void route_why(struct request *request);
void route_flame(struct request *request);
void route_functions(struct request *request);
void route_assembly(struct request *request);
void route_source(struct request *request);
void route_sql(struct request *request);
void route_report(struct request *request);

struct report;
// Has `write` fill the member "report". It sets the report's trace and document.
void request_put_report(struct request *request, struct report *report,
                        void (*write)(struct report *report, const void *what), const void *what);
