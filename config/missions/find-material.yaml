# A drone looks for materials whose spectra are known, such as a tarpaulin or a mineral. It needs no
# labels. The map only shows what surrounds each find.
#
#   swathe train terrain.hdr -c find-material.yaml -o terrain.model
#   swathe sim search.hdr --model terrain.model -c find-material.yaml -o flight \
#     --set products.targets=tarp.csv
#
# Keys that are not here keep their values in default.yaml.

vehicle: finder

budget:
  latency_ms: 2000            # The map gets coarser before a detection is late.

products:
  targets:                    # Such as [tarp.csv, "minerals.sli:Alunite GDS84"].
  false_alarms_per_megapixel: 1     # 20 a minute, at 1,024 samples and 330 lines a second.

# A library's spectra are reflectance. Unless the cubes are too, give the camera's frames here.
calibration:
  dark:
  white:

train:
  clusters: 8                 # Any earlier flight over like terrain will do, without labels.
  embedding: none
  region_pixels: 64
