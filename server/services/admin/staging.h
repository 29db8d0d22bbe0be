/* A request's {"props"}: every value is read and checked on the side, and only then moved into the object. The values
 * are the request's state. */
#pragma once

#include "server/services/admin/routes.h"

tr_status tr_staging_require_props(tr_exchange *exchange);
/* Has a worker read a large body's values first. If it gives true, the handler must defer the request, and will be
 * called again. */
bool tr_staging_prepare(tr_exchange *exchange, const tr_class *cls);
/* A path into a property, such as location.x, starts from `source`'s value. */
tr_status tr_staging_read(tr_exchange *exchange, const tr_object *source);
void tr_staging_apply(tr_exchange *exchange, void *object);
