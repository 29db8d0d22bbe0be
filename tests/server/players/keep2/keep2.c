#include "keep2.generated.h"
