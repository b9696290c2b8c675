#include "postgres.h"
#include "planetree.h"
void
planner_init(void)
{
}
