/* linux/kfd_ioctl.h includes this header, which Debian does not ship, for the integer types. */
#include <linux/types.h>
