/* What Translated.c offers. */
#pragma once

/* Fills a distributed array with 0..11, and returns its sum over the entire node set. */
int sum_of_array(void);
